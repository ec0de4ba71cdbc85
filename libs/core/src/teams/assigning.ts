import { negotiationsOf, Refusal, teamOf, treeField } from '#contracts';
import type { CallOf, TaskRecord } from '#contracts';
import { noteAgentAct } from '../acts.js';
import { close } from '../tasks/closing.js';
import { start } from '../tasks/delegation.js';
import type { Draft } from '../draft.js';
import { match } from '../negotiation/matching.js';
import { reasonFor } from '../negotiation/offers.js';
import { routeOf } from '../negotiation/routing.js';
import { denialsToCall } from '../permissions/calling.js';
import { newRound } from '../review/rework.js';
import { forbidden, termsOf } from '../tasks/tasks.js';
import { noteMove } from '../tasks/trail.js';
import { leaderOf, leads } from './topology.js';

type Assignee = NonNullable<TaskRecord['assignee']>;

/** The rule that keeps a task with its agent, if any does. */
export function whyNotAssignable(d: Draft, task: Readonly<TaskRecord>): string | undefined {
  const team = teamOf(d.tree, task);
  if (task.split ?? task.planned) return 'Its children do its work. Reassign one of them.';
  if (task.link?.reviews) return 'A review stays with its reviewer. If it is canceled, a person is asked.';
  const leader = leads(task) ? leaderOf(team) : undefined;
  return leader === undefined ? undefined : `"${leader}" answers for the task of team "${team?.name ?? ''}".`;
}

/** Refuses an agent that could not be offered the task. Without a `person`, its own run hands it over. */
export function assigneeFor(d: Draft, task: Readonly<TaskRecord>, agent_id: string, person?: string): Assignee {
  const rule = whyNotAssignable(d, task);
  if (rule) throw forbidden(task, rule);
  const terms = termsOf(d, task);
  const declared = d.directory.agents.filter((entry) => entry.agent_id === agent_id).flatMap((one) => one.capabilities);
  const capability = declared.find(({ name }) => name === task.route?.capability)?.name ?? terms.capability;
  const assignee: Assignee = {
    agent_id,
    capability,
    runs: task.runs.length,
    handed_over: person === undefined || undefined,
  };
  const found = match(d, { ...task, assignee, negotiations: [] }, terms);
  if (found instanceof Refusal) throw found;
  const denial = found.denials[0] ?? (person && denialsToCall(d, task, {}, person)(agent_id));
  if (denial) throw denial;
  if (!found.route) throw forbidden(task, reasonFor(found.unfit).message);
  return assignee;
}

/** The journal is that of the last agent's code, so the new one starts a new round. It may refuse like any other. */
export function assign(d: Draft, task: TaskRecord, assignee: Assignee, why: string): void {
  task.negotiations = negotiationsOf(task);
  task.negotiated = task.negotiations.length;
  newRound(d, task, why);
  close(d, task, { code: 'reassigned', message: `Task ${task.task_id} above it went to "${assignee.agent_id}"` });
  task.assignee = assignee;
  if (task.runs.length > 0) task.cause = 'reassign';
  start(d, task);
}

export function handOver(d: Draft, task: TaskRecord, { to, note }: CallOf<'hand_over'>): void {
  const { agent_id } = routeOf(task);
  if (teamOf(d.tree, task)?.topology !== 'peer') {
    throw new Refusal('forbidden', 'Only in a peer team does a member hand its task over');
  }
  if (to === agent_id) throw new Refusal('invalid_request', `"${to}" has the task already`);
  const assignee = assigneeFor(d, task, to);
  const terms = termsOf(d, task);
  if (note !== undefined) {
    d.tree.put(treeField.spec(task.task_id), { ...terms, pending_items: [...(terms.pending_items ?? []), note] });
  }
  noteAgentAct(d, task, { action: 'task.hand_over', permission: `agent:${to}` });
  noteMove(d, task.task_id, 'hand_over', agent_id, `To "${to}"${note === undefined ? '' : `: ${note}`}`);
  assign(d, task, assignee, `Handed over to "${to}"`);
}
