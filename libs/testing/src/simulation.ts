import { setImmediate as nextLoop } from 'node:timers/promises';
import { checkAgents, toolboxOf } from '#adapters';
import { fetchForReview } from '#artifacts';
import { parseDuration, Refusal, type ReplyTo, type WorkerCommand } from '#contracts';
import { serve, type Host, type Unsigned } from '#execution';
import type { TestMeshOptions } from './api.js';
import { directoryOf, WORKER } from './directory.js';
import { Runtime } from './runtime.js';
import { Store } from './store.js';
import { Worker } from './worker.js';

/** A store, a runtime and a worker, joined by calls in place of a broker. */
export class Simulation {
  readonly store = new Store();
  readonly runtime: Runtime;
  readonly worker: Worker;
  private ids = 0;

  constructor({ agents, teams = [], policy, replay = false, patience = '3s' }: TestMeshOptions) {
    if (!Array.isArray(agents) || agents.flat().length === 0 || !Array.isArray(teams))
      throw new Refusal('invalid_request', 'agents must be a list of one or more agents, and teams a list of teams');
    const served = serve(checkAgents(agents.flat(), 'agents'), toolboxOf);
    const host: Host = {
      send: (_partition, command) => this.send(command),
      artifacts: () => this.store.artifacts,
      now: () => this.runtime.now,
      // The run's record has the error.
      onFailure: () => undefined,
    };
    this.worker = new Worker(host, served, { replay, patience: parseDuration(patience) });
    this.runtime = new Runtime(this.store, directoryOf(served, teams), this.worker);
    if (policy) this.runtime.applyPolicy({ policy });
  }

  /** Ids decide between agents that match equally well, so a test gets the same ones each time. */
  nextId(): string {
    return String((this.ids += 1));
  }

  /** Resolves once nothing more can happen by then. */
  async advance(millis: number): Promise<void> {
    const { store, runtime } = this;
    const end = runtime.now + millis;
    await this.worker.rest();
    for (let timer = store.nextTimer(); timer.due <= end; timer = store.nextTimer()) {
      await this.moveTo(timer.due);
      const { task_id } = timer;
      runtime.execute({
        type: 'tick',
        task_id,
        fetched: await fetchForReview(store.artifacts, store.tree(task_id), task_id),
      });
      await this.worker.rest();
    }
    if (millis > 0) await this.moveTo(end);
  }

  private moveTo(time: number): Promise<void> {
    this.runtime.now = Math.max(this.runtime.now, time);
    this.worker.renew();
    return this.worker.rest();
  }

  private async send<C extends Unsigned>(command: C): Promise<ReplyTo<C>> {
    // So that a turn has taken its reply before any other command is decided.
    await nextLoop();
    return this.runtime.execute<WorkerCommand>({ ...command, worker: WORKER }) as ReplyTo<C>;
  }
}
