import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { WorkQueues, type WorkConsumer } from '#channels';
import { assertUnderstood, queueOf, Refusal, streams, type Assignment, type Work } from '#contracts';
import { Mesh, persist } from '#service';
import type { ServedAgent } from './agents.js';
import { Execution } from './execution.js';
import { Heartbeats } from './heartbeats.js';
import { OPTIONS, type WorkerOptions } from './options.js';
import { Presence } from './presence.js';
import { Quarantine } from './quarantine.js';
import { Turn } from './turn.js';

const DEFAULT_MAX_CONCURRENCY = 100_000;
/** How long a stopping worker tries to hand its turns back, once the grace period is over. */
const HANDOVER = 3000;
const LEAVE_TO_OTHERS = 250;

/** Pulls work for free slots, claims it, and runs it as turns. */
@Injectable()
export class Worker implements OnApplicationBootstrap, OnModuleDestroy {
  private consumers: WorkConsumer<Work>[] = [];
  /** Waiting runs, which hold no slot. One that is still here needs only the new entries of its journal. */
  private readonly suspended = new LRUCache<string, Execution>({
    max: 1000,
    maxSize: 64 << 20,
    // A run larger than the cache must still stay in it, or each of its turns would replay it whole.
    sizeCalculation: ({ bytes }) => Math.min(bytes, 32 << 20),
    ttl: 600_000,
    ttlAutopurge: true,
  });
  private readonly quarantine = new Quarantine();
  private tenant = '';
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
      mesh.log.error({ err: error }, 'Agent code left a rejection unhandled'),
    );
    const { tenant, lease } = await this.presence.join();
    this.tenant = tenant;
    const queues = new WorkQueues<Work>(mesh.nats, streams.work);
    this.consumers = options.agents.map((agent) => {
      const queue = queueOf(tenant, agent.declaration.agent_id, agent.declaration.version, options.environment);
      return queues.consume({
        queue,
        slots: options.concurrency,
        window: agent.max_concurrency ?? DEFAULT_MAX_CONCURRENCY,
        ackWait: lease,
        handle: (work, vacate) =>
          this.take(work, lease, async () => this.run(agent, await this.claim(agent, queue, work), vacate)),
        onError: mesh.complain,
      });
    });
    mesh.on('reconnect', () => this.consumers.forEach((consumer) => consumer.reset()));
  }

  /** Drains: takes no new work, lets turns end within the grace period, and hands the rest back. */
  async onModuleDestroy(): Promise<void> {
    this.phase = 'draining';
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
      // Canceled, finished and duplicate work is refused, and that is the end of it.
      if (!(error instanceof Refusal && (error.code === 'stale_claim' || error.code === 'not_found'))) throw error;
    }
  }

  private async claim(agent: ServedAgent, queue: string, work: Work): Promise<Turn> {
    const { task_id, turn_id, partition } = work;
    const kept = this.suspended.get(task_id);
    const cached = kept && { run_id: kept.assignment.run.run_id, seen: kept.replay.seen };
    const command = { type: 'claim' as const, task_id, turn_id, queue, claim_id: randomUUID(), cached };
    let sent = 0;
    const grant = await persist(
      () => {
        sent = performance.now();
        return this.mesh.bus.ask(partition, command);
      },
      () => this.phase === 'serving',
    );
    this.suspended.delete(task_id);
    const execution = grant.assignment ? this.execute(agent, grant.assignment) : kept;
    if (!execution) throw new Error(`The grant for ${turn_id} has no assignment`);
    return new Turn(this.mesh, work, execution, grant, sent);
  }

  private execute({ declaration, capabilities }: ServedAgent, assignment: Assignment): Execution {
    const { capability } = assignment.task;
    const missing = (): Promise<never> =>
      Promise.reject(new Error(`This worker's version ${declaration.version} of the agent has no "${capability}"`));
    const served = capabilities.get(capability) ?? { run: missing, evaluate: missing };
    return new Execution(assignment, served, this.mesh, this.tenant);
  }

  private async run(agent: ServedAgent, turn: Turn, vacate: () => void): Promise<void> {
    const { execution, work } = turn;
    this.heartbeats.hold(turn);
    this.presence.count(agent, 1);
    if (this.phase === 'leaving') turn.release();
    try {
      if (!agent.capabilities.has(execution.assignment.task.capability) && (await this.presence.isSuperseded(agent))) {
        // A worker with the newer code will take it. The pause keeps this one from taking it again and again.
        await delay(LEAVE_TO_OTHERS);
        turn.release();
      }
      if (turn.grant.offer && !(await turn.negotiate(this.options.offerTimeout))) return;
      await turn.run((ending) => {
        // A run that waits for a person ends as paused, and the next one starts from the top.
        if (ending.as === 'suspended' && !execution.hasAsked) this.suspended.set(work.task_id, execution);
        vacate();
      });
    } catch (error) {
      // Also when it was the turn's end that was refused.
      if (this.suspended.peek(work.task_id) === execution) this.suspended.delete(work.task_id);
      execution.abort('The task was canceled, or this worker lost its claim');
      throw error;
    } finally {
      this.heartbeats.drop(turn);
      this.presence.count(agent, -1);
    }
  }
}
