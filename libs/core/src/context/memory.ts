import { must, range, Refusal, teamOf, treeField } from '#contracts';
import type { Command, MemoryFiling, MemoryProposal, TaskRecord } from '#contracts';
import type { TaskChange } from '../decision.js';
import type { Draft } from '../draft.js';
import { SIGN_OFF_EXPIRED } from '../people/reviews.js';
import { trailOf } from '../tasks/trail.js';

const MAX_PROPOSALS = 100;

/** A proposal stays with its task until the result of this round is accepted. */
export function propose(d: Draft, task: TaskRecord, proposal: MemoryProposal): void {
  if (!teamOf(d.tree, task)) throw new Refusal('invalid_request', 'Memory belongs to a team, and this task has none');
  const nth = (task.proposals ?? 0) + 1;
  if (nth > MAX_PROPOSALS) throw new Refusal('too_large', `A task may propose ${MAX_PROPOSALS} entries at most`);
  task.proposals = nth;
  d.tree.put(treeField.proposal(task.task_id, nth), proposal);
}

const isVerified = ({ state, reason }: TaskRecord): boolean =>
  state === 'accepted' || (state === 'archived' && reason?.code !== SIGN_OFF_EXPIRED.code);

/** What the team's memory must learn from a change: that a result was accepted, or that it no longer is. */
export function filingsFor(d: Draft, command: Command, { before, after }: TaskChange): MemoryFiling[] {
  if (!before || isVerified(before) === isVerified(after)) return [];
  const { task_id, proposals = 0, round, link } = isVerified(after) ? after : before;
  if (proposals === 0) return [];
  const { tenant, owner, session_id } = d.head;
  const reviewer = link && trailOf(d, task_id).reviews?.at(-1)?.by;
  const { agent_id, version, confidence = null } = must(d.tree, treeField.output(task_id));
  return range(1, proposals).map((nth) => ({
    at: d.world.now,
    event: isVerified(after) ? 'verified' : 'withdrawn',
    proposal_id: `${task_id}.${round}.${nth}`,
    ...must(d.tree, treeField.proposal(task_id, nth)),
    tenant,
    team: teamOf(d.tree, after)?.name ?? '',
    user: owner,
    session_id,
    task_id,
    agent_id,
    version,
    confidence,
    accepted_by: 'by' in command ? command.by.user : link ? (reviewer ?? command.task_id) : owner,
  }));
}
