import { Refusal, taskOf } from '#contracts';
import type { ClaimCommand, Ending, Grant, JournalPage, PendingTurn, WorkerCommand } from '#contracts';
import { Execution } from './execution.spec.support.js';

export type Offer = Pick<PendingTurn, 'queue' | 'turn_id'>;

/** A turn in a worker's hands. As in a real worker, it has one request under way at a time. */
export interface Stay {
  claim: ClaimCommand;
  request: WorkerCommand;
  execution?: Execution;
  emitted: number;
  /** Set when the worker is stopping, so that it hands the turn back. */
  leaving?: true;
}

/** The fleet. It hears no notices, as they come without a guarantee. */
export class Workers {
  stays: Stay[] = [];
  private claims = 0;
  private readonly suspended = new Map<string, Execution>();

  take({ queue, turn_id }: Offer, worker: string): void {
    const task_id = taskOf(turn_id);
    const execution = this.suspended.get(`${worker} ${task_id}`);
    this.suspended.delete(`${worker} ${task_id}`);
    const cached = execution && { run_id: execution.assignment.run.run_id, seen: execution.seen };
    const claim: ClaimCommand = {
      type: 'claim',
      task_id,
      turn_id,
      queue,
      worker,
      claim_id: `c${++this.claims}`,
      cached,
    };
    this.stays.push({ claim, request: claim, execution, emitted: 0 });
  }

  drop(stay: Stay): void {
    this.stays = this.stays.filter((other) => other !== stay);
  }

  /** Takes the reply to a stay's request, and makes its next one. */
  hear(stay: Stay, reply: unknown): void {
    const { request } = stay;
    const refused = request.type === 'respond' && request.verdict.decision !== 'accept';
    if (reply instanceof Refusal || request.type === 'end' || refused) {
      this.drop(stay);
      return;
    }
    const grant = stay.request.type === 'claim' ? (reply as Grant) : undefined;
    if (grant?.assignment) stay.execution = new Execution(grant.assignment);
    const { execution, claim } = stay;
    if (!execution) throw new Error(`The grant for ${claim.turn_id} has no assignment`);
    if (request.type !== 'respond') execution.read(grant?.journal ?? (reply as JournalPage));

    const { task_id, turn_id, worker } = claim;
    if (grant?.offer && !stay.leaving) {
      stay.request = { type: 'respond', task_id, turn_id, worker, ...execution.respond() };
      return;
    }
    const { calls, ending } = stay.leaving ? { calls: [], ending: RELEASED } : execution.advance();
    const output = { first: stay.emitted, texts: [String(stay.emitted++)] };
    const progress = { task_id, turn_id, worker, calls, output, seen: execution.seen, reached: execution.seen };
    stay.request = ending ? { type: 'end', ...progress, ending } : { type: 'report', ...progress };
    if (ending?.as === 'suspended') this.suspended.set(`${worker} ${task_id}`, execution);
  }
}

const RELEASED: Ending = { as: 'released' };
