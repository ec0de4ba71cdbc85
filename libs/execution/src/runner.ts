import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Refusal, type Assignment, type Work } from '#contracts';
import { news, note } from '#telemetry/tracing';
import type { ServedAgent } from './agents.js';
import { Execution } from './execution.js';
import type { Host } from './host.js';
import { Turn } from './turn.js';

const CANCEL_TIMEOUT = 10_000;

/** Waiting runs by task. One that is still here needs only the new entries of its journal. Any may be dropped. */
export interface Suspended {
  get: (taskId: string) => Execution | undefined;
  set: (taskId: string, execution: Execution) => unknown;
  delete: (taskId: string) => unknown;
}

/** Work that is canceled, finished or duplicate is refused, as is a turn that its own call has ended. */
export const isOver = (error: unknown): boolean =>
  error instanceof Refusal && (error.code === 'stale_claim' || error.code === 'not_found');

/** Takes a piece of work from its claim to the end of its turn. */
export class Runner {
  constructor(
    private readonly host: Host,
    private readonly suspended: Suspended,
    /** How long an agent may take to answer an offer. */
    private readonly offerTimeout: number,
  ) {}

  async claim(agent: ServedAgent, queue: string, work: Work, wanted: () => boolean): Promise<Turn> {
    const { host, suspended } = this;
    const { task_id, turn_id, partition } = work;
    const kept = suspended.get(task_id);
    const cached = kept && { run_id: kept.assignment.run.run_id, seen: kept.replay.seen, tree: kept.assignment.tree };
    const command = { type: 'claim' as const, task_id, turn_id, queue, claim_id: randomUUID(), cached };
    let sent = host.now();
    const grant = await host.send(partition, command, () => {
      sent = host.now();
      return wanted();
    });
    suspended.delete(task_id);
    const execution = grant.assignment ? this.execute(agent, grant.assignment) : kept;
    if (!execution) throw new Error(`The grant for ${turn_id} has no assignment`);
    return new Turn(host, work, execution, grant, sent);
  }

  /** `vacate` is called once the turn needs its slot no longer. */
  async run(turn: Turn, vacate: () => void): Promise<void> {
    const { suspended } = this;
    const { execution, work } = turn;
    try {
      if (turn.grant.offer && !(await turn.negotiate(this.offerTimeout))) return;
      await turn.run((ending) => {
        note(() => news.ending(ending));
        // A run that waits for a person ends as paused, and the next one starts from the top.
        if (ending.as === 'suspended' && !execution.hasAsked) suspended.set(work.task_id, execution);
        vacate();
      });
    } catch (error) {
      // Also when it was the turn's end that was refused.
      if (suspended.get(work.task_id) === execution) suspended.delete(work.task_id);
      execution.abort('The task was canceled, or this worker lost its claim');
      throw error;
    }
  }

  /** Passes a cancel on to outside work. If that fails, the runtime asks again. */
  async cancel(
    { declaration, capabilities }: ServedAgent,
    { partition, task_id, turn_id, cancel }: Work,
  ): Promise<void> {
    const { capability = '', handle } = cancel ?? {};
    const signal = AbortSignal.timeout(CANCEL_TIMEOUT);
    try {
      const late = once(signal, 'abort').then(() => signal.throwIfAborted());
      await Promise.race([late, capabilities.get(capability)?.cancel?.(handle, { signal })]);
      await this.host.send(
        partition,
        { type: 'canceled', task_id, turn_id, agent_id: declaration.agent_id, handle },
        () => false,
      );
    } catch (error) {
      if (isOver(error)) return;
      note(() => ({ error }));
      this.host.onFailure(error, { task_id });
    }
  }

  private execute({ declaration, capabilities }: ServedAgent, assignment: Assignment): Execution {
    const { capability } = assignment.task;
    const missing = (): Promise<never> =>
      Promise.reject(new Error(`This worker's version ${declaration.version} of the agent has no "${capability}"`));
    return new Execution(assignment, capabilities.get(capability) ?? { run: missing, evaluate: missing }, this.host);
  }
}
