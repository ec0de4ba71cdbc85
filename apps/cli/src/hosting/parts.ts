import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from '#telemetry';

/** A service whose server has died may never finish closing. Whatever it acknowledged is on disk already. */
const SERVICES_TIMEOUT_MS = 5000;

type PartName = 'worker' | 'gateway' | 'registry' | 'runtime and state' | 'nats' | 'redis' | 'lock';

interface Part {
  close: () => Promise<void> | void;
}

/** Holds the parts of a mesh from the moment that they begin to start, and closes them in order. */
export class Parts {
  private readonly held = new Map<PartName, Promise<Part | undefined>>();

  constructor(private readonly log: Logger) {}

  hold<T extends Part>(name: PartName, starting: Promise<T>): Promise<T> {
    this.held.set(
      name,
      starting.catch(() => undefined),
    );
    return starting;
  }

  /** Each part needs those after it in order to close cleanly. Starts under way must have been called off. */
  async close(): Promise<void> {
    await this.closeEach('worker');
    await Promise.race([
      this.closeEach('gateway', 'registry', 'runtime and state'),
      delay(SERVICES_TIMEOUT_MS, undefined, { ref: false }),
    ]);
    await Promise.all([this.closeEach('nats'), this.closeEach('redis')]);
    await this.closeEach('lock');
  }

  private async closeEach(...names: PartName[]): Promise<void> {
    for (const name of names) {
      try {
        await (await this.held.get(name))?.close();
      } catch (error) {
        this.log.warn(`Closing ${name} failed: ${(error as Error).message}`);
      }
    }
  }
}
