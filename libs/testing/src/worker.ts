import { setImmediate as nextLoop, setTimeout as delay } from 'node:timers/promises';
import { ADMIN, DEFAULT_ENVIRONMENT, MESSAGE_FORMAT, queueOf, taskOf, type Work } from '#contracts';
import type { Notice } from '#contracts';
import { isOver, Runner, type Execution, type Host, type ServedAgent, type Turn } from '#execution';
import { slotsOf } from './directory.js';

/** A worker's default, in real time. */
const OFFER_TIMEOUT = 5000;

/** Not `performance.now`, which a test's own fake timers may have stopped. */
const realNow = (): number => process.uptime() * 1000;

type Offered = Pick<Work, 'turn_id' | 'cancel'>;

interface Queue {
  name: string;
  agent: ServedAgent;
  waiting: Offered[];
  free: number;
}

/** A turn in hand, from before its claim. */
interface Stay {
  turn?: Turn;
  /** How far its handler had got when it was last looked at, and the real time at which that was news. */
  reached?: number;
  since: number;
}

/** Serves every agent, and knows when all of them have come to rest. */
export class Worker {
  private readonly queues = new Map<string, Queue>();
  private readonly stays = new Set<Stay>();
  private readonly faults: unknown[] = [];
  private readonly runner: Runner;

  constructor(
    private readonly host: Host,
    agents: ServedAgent[],
    private readonly options: { replay: boolean; patience: number },
  ) {
    const suspended = new Map<string, Execution>();
    const nowhere = { get: () => undefined, set: () => undefined, delete: () => undefined };
    this.runner = new Runner(host, options.replay ? nowhere : suspended, OFFER_TIMEOUT);
    for (const agent of agents) {
      const { agent_id, version } = agent.declaration;
      const name = queueOf(ADMIN.tenant, agent_id, version, DEFAULT_ENVIRONMENT);
      this.queues.set(name, { name, agent, waiting: [], free: slotsOf(agent) });
    }
  }

  offer({ queue, turn_id, cancel }: { queue: string } & Offered): void {
    const served = this.queues.get(queue);
    if (!served) return;
    // A cancel waits for no slot.
    if (cancel) void this.take({ ...served, waiting: [] }, { turn_id, cancel });
    else served.waiting.push({ turn_id });
    this.pull(served);
  }

  notify({ type, turn_id }: Notice): void {
    for (const { turn } of this.stays) if (turn?.work.turn_id === turn_id) turn[type]();
  }

  /** As heartbeats do, so that no lease runs out however far the clock jumps. */
  renew(): void {
    for (const { turn } of this.stays) turn?.renew(this.host.now());
  }

  /** Resolves once each turn has ended, or has been in its handler's own work for longer than its patience. */
  async rest(): Promise<void> {
    await nextLoop();
    for (;;) {
      if (this.faults.length > 0) throw this.faults.shift();
      const busy = [...this.stays].filter((stay) => !this.isStuck(stay));
      if (busy.length === 0) return;
      await (busy.every(({ turn }) => turn?.isWaiting) ? delay(1) : nextLoop());
    }
  }

  private isStuck(stay: Stay): boolean {
    if (!stay.turn?.isWaiting) return false;
    const { reached } = stay.turn.execution.replay;
    if (reached !== stay.reached) Object.assign(stay, { reached, since: realNow() });
    return realNow() - stay.since > this.options.patience;
  }

  private pull(queue: Queue): void {
    for (const offered of queue.waiting.splice(0, queue.free)) void this.take(queue, offered);
  }

  private async take(queue: Queue, { turn_id, cancel }: Offered): Promise<void> {
    const work = {
      format: MESSAGE_FORMAT,
      partition: 0,
      task_id: taskOf(turn_id),
      turn_id,
      offered_at: this.host.now(),
      cancel,
    };
    const stay: Stay = { since: 0 };
    this.stays.add(stay);
    queue.free -= 1;
    try {
      if (cancel) await this.runner.cancel(queue.agent, work);
      else
        await this.runner.run(
          (stay.turn = await this.runner.claim(queue.agent, queue.name, work, () => false)),
          () => undefined,
        );
    } catch (error) {
      if (!isOver(error)) this.faults.push(error);
    }
    this.stays.delete(stay);
    queue.free += 1;
    this.pull(queue);
  }
}
