import { setTimeout as delay } from 'node:timers/promises';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Slots, WorkConsumer } from '#channels';
import { assertUnderstood, queueOf, subjects, type Work } from '#contracts';
import { isOver, Runner, type Execution, type ServedAgent, type Turn } from '#execution';
import { Mesh } from '#service';
import { Heartbeats } from './heartbeats.js';
import { hostOn } from './host.js';
import { admitWhenReady } from './latecomers.js';
import { OPTIONS, type WorkerOptions } from './options.js';
import { Presence } from './presence.js';
import { Quarantine } from './quarantine.js';
import { relayOn } from './relay.js';
import { traceCancel, traceTurn } from './tracing.js';
import { TurnSlots } from './turn-slots.js';

const DEFAULT_MAX_CONCURRENCY = 100_000;
/** How long a stopping worker tries to hand its turns back, once the grace period is over. */
const HANDOVER = 3000;
const LEAVE_TO_OTHERS = 250;
const ACK_DELAY = 50;

/** Pulls work for free slots, claims it, and runs it as turns. */
@Injectable()
export class Worker implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopping = new AbortController();
  private readonly consumers: WorkConsumer<Work>[] = [];
  /** Waiting runs, which hold no slot. */
  private readonly suspended = new LRUCache<string, Execution>({
    max: 1000,
    maxSize: 64 << 20,
    // A run larger than the cache must still stay in it, or each of its turns would replay it whole.
    sizeCalculation: ({ bytes }) => Math.min(bytes, 32 << 20),
    ttl: 600_000,
    ttlAutopurge: true,
  });
  private readonly quarantine = new Quarantine();
  private phase: 'serving' | 'draining' | 'leaving' = 'serving';

  constructor(
    private readonly mesh: Mesh,
    private readonly heartbeats: Heartbeats,
    private readonly presence: Presence,
    @Inject(OPTIONS) private readonly options: WorkerOptions,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const { mesh, options } = this;
    // One agent's stray promise must not cost the other runs their worker.
    process.on('unhandledRejection', (error) =>
      mesh.log.error({ thrown: error }, 'Agent code left a rejection unhandled'),
    );
    const { tenant, lease, partitions } = await this.presence.join();
    const runner = new Runner(hostOn(mesh, tenant), this.suspended, options.offerTimeout);
    const serving = (): boolean => this.phase === 'serving';
    const relay = relayOn(mesh, partitions);
    const cancelers = new Map<string, (work: Work) => Promise<void>>();
    mesh.listen(
      subjects.cancels(mesh.name),
      (work: Work & { queue: string }) => void cancelers.get(work.queue)?.(work),
    );
    const consume = (agent: ServedAgent): void => {
      const { agent_id, version } = agent.declaration;
      const { environment } = options;
      const queue = queueOf(tenant, agent_id, version, environment);
      // Cancels have slots of their own, so that they wait for no turn.
      const forCancels = new Slots(options.concurrency);
      const cancel = (work: Work): Promise<void> => traceCancel(work, () => runner.cancel(agent, work));
      cancelers.set(queue, (work) => forCancels.take().then(() => cancel(work).finally(() => forCancels.give())));
      const slots = new TurnSlots(options.concurrency);
      const claim = async (work: Work, vacate: () => void): Promise<void> => {
        const since = performance.now();
        const turn = await runner.claim(agent, queue, work, serving);
        await traceTurn(agent_id, turn, since, () => this.run(runner, agent, slots, turn, vacate));
      };
      const consumer = new WorkConsumer<Work>(mesh.nats, {
        relay: (orders) => relay({ agent_id, version, environment, ...orders }),
        slots: options.concurrency,
        ahead: () => slots.ahead,
        window: agent.max_concurrency ?? DEFAULT_MAX_CONCURRENCY,
        ackWait: lease,
        ackDelay: agent.max_concurrency === undefined ? ACK_DELAY : 0,
        handle: (work, vacate) => this.take(work, lease, () => (work.cancel ? cancel(work) : claim(work, vacate))),
        onError: mesh.complain,
      });
      this.consumers.push(consumer);
    };
    options.agents.forEach(consume);
    mesh.on('reconnect', () => this.consumers.forEach((consumer) => consumer.reset()));
    const admit = async (agent: ServedAgent): Promise<void> => {
      await this.presence.add(agent);
      if (serving()) consume(agent);
    };
    await admitWhenReady(options.deferred, admit, this.stopping.signal, mesh.log);
  }

  /** Drains: takes no new work, lets turns end within the grace period, and hands the rest back. */
  async onModuleDestroy(): Promise<void> {
    this.phase = 'draining';
    this.stopping.abort();
    const drained = Promise.all([...this.consumers.map((consumer) => consumer.stop()), this.presence.leave()]);
    await Promise.race([drained, delay(this.options.grace, undefined, { ref: false })]);
    this.phase = 'leaving';
    for (const turn of this.heartbeats.turns.values()) turn.release();
    await Promise.race([drained, delay(HANDOVER, undefined, { ref: false })]);
  }

  private async take(work: Work, lease: number, turn: () => Promise<void>): Promise<void> {
    assertUnderstood(work.format, 'A message in the work queue');
    try {
      await (work.suspect ? this.quarantine.run(turn, lease / 2) : turn());
    } catch (error) {
      if (!isOver(error)) throw error;
    }
  }

  private async run(
    runner: Runner,
    agent: ServedAgent,
    slots: TurnSlots,
    turn: Turn,
    vacate: () => void,
  ): Promise<void> {
    const { capability } = turn.execution.assignment.task;
    this.heartbeats.hold(turn);
    const free = await slots.take();
    this.presence.count(agent, 1);
    if (!free || this.phase === 'leaving') turn.release();
    try {
      if (!agent.capabilities.has(capability) && (await this.presence.isSuperseded(agent))) {
        // A worker with the newer code will take it. The pause keeps this one from taking it again and again.
        await delay(LEAVE_TO_OTHERS);
        turn.release();
      }
      await runner.run(turn, () => {
        free?.();
        vacate();
      });
    } finally {
      free?.();
      this.heartbeats.drop(turn);
      this.presence.count(agent, -1);
    }
  }
}
