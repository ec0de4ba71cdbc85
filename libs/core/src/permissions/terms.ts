import { grantedTo, narrows, pinOf, teamOf, termsUnder, treeField } from '#contracts';
import type { Party, TaskRecord, Term } from '#contracts';
import type { Draft } from '../draft.js';
import { termsOf } from '../tasks/tasks.js';

type Task = Readonly<TaskRecord>;
/** A task that may not exist yet. */
export type Place = Pick<TaskRecord, 'task_id' | 'link' | 'team' | 'assignee'>;

/** What someone may do. */
export interface Holder extends Party {
  terms: Term[];
  granted: string[];
}

export const partyIn = (d: Draft, task: Place, agent?: string): Party => ({
  user: d.head.owner,
  team: teamOf(d.tree, task)?.name,
  agent,
});

/** A review is asked for by whoever asked for the work, so an agent cannot blind its own reviewer. */
const reviewedUpTo = <T extends Place>(d: Draft, task: T): T | Task =>
  task.link?.reviews ? reviewedUpTo(d, d.read(task.link.parent_id)) : task;

/** Whoever hands a task over calls the next agent, and binds it as a delegator does. */
export function delegatorOf(d: Draft, task: Place): Holder | undefined {
  const { link } = reviewedUpTo(d, task);
  const parent = link && holderOf(d, d.read(link.parent_id));
  if (!task.assignee?.handed_over) return parent;
  const peer = holderOf(d, d.read(task.task_id), task.assignee.runs);
  return { ...peer, terms: withAbove(peer.terms, parent?.terms) };
}

const limitsOf = ({ allow, deny, except }: Term): string => JSON.stringify([allow, deny, except]);

function withAbove(own: Term[], above: Term[] = []): Term[] {
  if (above.length === 0) return own;
  const known = new Set(own.map(limitsOf));
  return [
    ...own,
    ...above.filter((term) => !known.has(limitsOf(term))).map((term): Term => ({ ...term, above: true })),
  ];
}

/** A task has every term of its delegator, and none of its grants. So delegation cannot widen anything. */
function termsFor(d: Draft, task: Task, agent?: string): Term[] {
  const scopes = [...new Set([task, reviewedUpTo(d, task)])].map((one): Term => ({
    term: 'scope',
    allow: termsOf(d, one).permissions,
  }));
  const own = [...termsUnder(d.directory.policy?.policy, partyIn(d, task, agent)), ...scopes.filter(narrows)];
  return withAbove(own, delegatorOf(d, task)?.terms);
}

/** What a run may do, by default its latest. A plan or a split task has none, and so goes by the policy of today. */
export function holderOf(d: Draft, task: Task, nth = (task.split ?? task.planned) ? 0 : task.runs.length): Holder {
  const { task_id, runs, route, grants } = task;
  const run = runs[nth - 1];
  if (!run) return { ...partyIn(d, task, route?.agent_id), terms: termsFor(d, task, route?.agent_id), granted: [] };
  const { terms } = pinOf(d.tree.get(treeField.pins(task_id)), nth, run.agent_id);
  return { ...partyIn(d, task, run.agent_id), terms, granted: grantedTo(grants, nth) };
}

/** Binds the run that has just begun to the latest policy. It stores only what the last pin does not say. */
export function pinRun(d: Draft, task: Task, agent: string): void {
  const [field, run] = [treeField.pins(task.task_id), task.runs.length];
  const pins = d.tree.get(field);
  const last = pinOf(pins, run, agent);
  const pin = { run, policy_version: d.directory.policy?.version, terms: termsFor(d, task, agent) };
  if (pin.policy_version !== last.policy_version || JSON.stringify(pin.terms) !== JSON.stringify(last.terms))
    d.tree.put(field, [...(pins ?? []), pin]);
}

/** Whether a policy or a scope has bound any run of the task. */
export const isGuarded = (d: Draft, { task_id }: Task): boolean => d.tree.get(treeField.pins(task_id)) !== undefined;
