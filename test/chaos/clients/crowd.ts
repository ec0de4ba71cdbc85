import { setTimeout as delay } from 'node:timers/promises';
import { isSettled, partitionOf, rootOf, sessionKey, type SessionEvent } from '#contracts';
import { Random } from '../random.js';
import { Caller, type World } from './caller.js';
import { Client, newReading, type Manner } from './client.js';
import { SCENARIOS, solo, TENANT, USERS, type Order } from './scenarios.js';

export const PARTITIONS = 8;
/** The load stands still while so many roots are open, so that an outage ends in no flood. */
const MOST_OPEN = 40;
/** About how many tasks a scenario makes. */
const TASKS_EACH = 4;

/** All the clients: the steady load, and those that go with each fault. */
export class Crowd {
  /** The tasks in the trees that have settled. */
  tasks = 0;
  readonly open = new Set<Promise<unknown>>();

  constructor(
    private readonly world: World,
    private readonly tokens: Map<string, string>,
    private readonly seed: number,
  ) {}

  /** Deals scenarios until `rate`, in tasks a second, gives 0. */
  async load(rate: () => number): Promise<void> {
    const random = new Random(this.seed, 'load');
    const deck = random.deal(SCENARIOS.flatMap((scenario) => Array<typeof scenario>(scenario.weight).fill(scenario)));
    for (let nth = 0; rate() > 0;) {
      await delay((1000 * TASKS_EACH) / rate(), undefined, { signal: this.world.signal });
      if (this.open.size >= MOST_OPEN) continue;
      const { orders, shared } = deck.next().value;
      const [name, user, dealt] = [`load-${nth++}`, random.pick(USERS), orders(random)];
      const session_id = shared && name;
      if (shared) void this.track(this.watch(name, user, dealt.length, nth));
      for (const [i, order] of dealt.entries()) {
        const streams = !shared && random.chance(0.5);
        void this.start(order, { ref: `${name}-${i}`, user: order.user ?? user, session_id, streams }, nth + i);
      }
    }
  }

  /** A small root in each partition, half of them first through each gateway. */
  probe(name: string): { refs: string[]; done: Promise<unknown> } {
    const refs = Array.from({ length: PARTITIONS }, (_, partition) => {
      for (let i = 0; ; i++)
        if (partitionOf(sessionKey(TENANT, `${name}-${i}`), PARTITIONS) === partition) return `${name}-${i}`;
    });
    const user = USERS[0] as string;
    const probes = refs.map((ref, i) =>
      this.start(solo({ n: i }), { ref, user, session_id: ref, streams: false }, Math.floor(i / 2)),
    );
    return { refs, done: Promise.all(probes) };
  }

  /** A root whose client follows its events. */
  follow(order: Order, ref: string, gateway: number): Promise<unknown> {
    return this.start(order, { ref, user: USERS[1] as string, streams: true }, gateway);
  }

  private caller(user: string, gateway: number): Caller {
    return new Caller(this.world, this.tokens.get(user) as string, gateway);
  }

  private start(order: Order, manner: Manner, gateway: number): Promise<unknown> {
    const client = new Client(this.world, this.caller(manner.user, gateway), order, manner);
    return this.track(client.run().then((root) => (this.tasks += root?.usage?.tasks ?? 0)));
  }

  /** Reads a shared session until all its roots have ended. */
  private watch(session_id: string, user: string, roots: number, gateway: number): Promise<void> {
    let open = roots;
    const hear = (event: SessionEvent): boolean =>
      'state' in event && isSettled(event.state) && event.task_id === rootOf(event.task_id) && --open === 0;
    const reading = newReading(this.world, session_id, true);
    return this.caller(user, gateway).follow(`/v1/sessions/${session_id}/events`, reading, hear);
  }

  private track(work: Promise<unknown>): Promise<unknown> {
    const tracked = work
      .catch((error: unknown) => {
        if (!this.world.signal.aborted) this.world.history.surprises.push({ at: Date.now(), what: String(error) });
      })
      .finally(() => this.open.delete(tracked));
    this.open.add(tracked);
    return tracked;
  }
}
