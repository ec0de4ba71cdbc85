import { Denial, USER } from '#contracts';
import type { Act, Command, Identity, Refusal, TaskRecord } from '#contracts';
import type { Draft } from './draft.js';
import { userName } from './tasks/trail.js';

// The audit trail's part of a decision. It is written in the same commit, so nothing is done that it does not hold.

type What = Pick<Act, 'action' | 'target' | 'permission'>;

function note(d: Draft, tenant: string, act: What & Pick<Act, 'actor' | 'on_behalf_of'>, refusal?: Refusal): void {
  const permission = refusal instanceof Denial ? refusal.permission : act.permission;
  const outcome = refusal ? 'refused' : 'done';
  d.acts.push({ tenant, act: { ...act, at: d.world.now, outcome, permission, code: refusal?.code } });
}

export function notePersonAct(d: Draft, by: Identity, what: What, refusal?: Refusal): void {
  note(d, by.tenant, { ...what, actor: userName(by) }, refusal);
}

/** A plan has no agent, so its team acts. */
export function noteAgentAct(d: Draft, task: Readonly<TaskRecord>, what: What, refusal?: Refusal): void {
  const { tenant, owner, team } = d.head;
  const actor = task.route ? `agent:${task.route.agent_id}` : `team:${(task.team ?? team)?.name ?? ''}`;
  note(d, tenant, { target: task.task_id, ...what, actor, on_behalf_of: USER + owner }, refusal);
}

/** A task was turned away from an agent or a team, by a policy. */
export function noteDeniedCall(d: Draft, { task_id, link }: Readonly<TaskRecord>, denial: Denial): void {
  const { tenant, owner: user } = d.head;
  const what = { action: 'permission.use', target: task_id };
  if (link) noteAgentAct(d, d.read(link.parent_id), what, denial);
  else notePersonAct(d, { tenant, user }, what, denial);
}

/** Of a person's commands that were refused, only those that they had no right to. */
export function noteRefusal(d: Draft, command: Command, refusal: Refusal): void {
  if ('by' in command && (refusal.code === 'forbidden' || refusal instanceof Denial))
    notePersonAct(d, command.by, { action: `task.${command.type}`, target: command.task_id }, refusal);
}
