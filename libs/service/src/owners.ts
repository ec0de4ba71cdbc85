import { canWait, chunks, Refusal, subjects, type RuntimeRequest } from '#contracts';
import type { MeshClient } from './client.js';
import type { Reply } from './replies.js';

/** In UTF-16 units, each at most 3 bytes on the wire, so that a request fits NATS's default limit of 1 MiB. */
export const MAX_REQUEST_TEXT = 300_000;

/** A request is answered as a whole, so these go apart. A step may wait for a lookup, or for its output to be kept. */
const HASTES = ['claim', 'step', 'leisure'] as const;
type Haste = (typeof HASTES)[number];

const hasteOf = (type: string): Haste => (type === 'claim' ? 'claim' : canWait(type) ? 'leisure' : 'step');

interface Asked {
  json: string;
  haste: Haste;
  resolve: (response: never) => void;
  reject: (error: unknown) => void;
}

/** Requests to the partitions' owners. The commands of one turn of the event loop share one for each runtime. */
export class Owners {
  private asked = new Map<number, Asked[]>();
  /** For each partition, the one under whose subject its owner is asked. It is learnt anew after any failure. */
  private addresses = new Map<number, number>();

  constructor(
    private readonly client: MeshClient,
    private readonly sender: string,
  ) {}

  request<T>(partition: number, request: RuntimeRequest, json: string): Promise<T> {
    return this.client.request({ service: 'runtime', via: subjects.runtime(this.sender, partition, request) }, json);
  }

  command<T>(partition: number, command: { type: string }): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.asked.size === 0) setImmediate(() => this.flush());
      const address = this.addresses.get(partition) ?? this.learn(partition);
      const asked = this.asked.get(address) ?? [];
      this.asked.set(address, asked);
      asked.push({ json: JSON.stringify(command), haste: hasteOf(command.type), resolve, reject });
    });
  }

  /** Until the answer has come, the partition is its own address. */
  private learn(partition: number): number {
    const { addresses } = this;
    addresses.set(partition, partition);
    this.request<number[]>(partition, 'owned', 'null').then(
      (owned) => owned.forEach((one) => addresses.set(one, Math.min(...owned))),
      () => addresses.delete(partition),
    );
    return partition;
  }

  private flush(): void {
    const { asked } = this;
    this.asked = new Map();
    for (const haste of HASTES) {
      for (const [address, all] of asked) {
        const these = all.filter((one) => one.haste === haste);
        for (const batch of chunks(these, ({ json }) => json.length + 1, MAX_REQUEST_TEXT))
          void this.send(address, batch);
      }
    }
  }

  private async send(address: number, batch: Asked[]): Promise<void> {
    try {
      const replies = await this.request<Reply[]>(address, 'commands', `[${batch.map(({ json }) => json).join()}]`);
      batch.forEach(({ resolve, reject }, i) => {
        const { err, response } = replies[i] ?? {};
        if (err?.code === 'unavailable') this.addresses = new Map();
        if (err) reject(new Refusal(err.code, err.message, err.wait));
        else resolve(response as never);
      });
    } catch (error) {
      this.addresses = new Map();
      for (const { reject } of batch) reject(error);
    }
  }
}
