import { denialOf, grantedTo, inboundDenial, namesOf, narrows, pinOf, teamOf, termsUnder, treeField } from '#contracts';
import type { Denial, Party, TaskRecord, Term, Terms } from '#contracts';
import type { Draft } from '../draft.js';
import { termsOf } from '../tasks.js';

type Task = Readonly<TaskRecord>;
/** A task that may not exist yet. */
type Place = Pick<TaskRecord, 'link' | 'team'>;

/** What someone may do. */
export interface Holder extends Party {
  terms: Term[];
  granted: string[];
}

const partyIn = (d: Draft, task: Place, agent?: string): Party => ({
  user: d.head.owner,
  team: teamOf(d.tree, task)?.name,
  agent,
});

/** A review is asked for by whoever asked for the work, so an agent cannot blind its own reviewer. */
const reviewedUpTo = <T extends Place>(d: Draft, task: T): T | Task =>
  task.link?.reviews ? reviewedUpTo(d, d.read(task.link.parent_id)) : task;

function delegatorOf(d: Draft, task: Place): Holder | undefined {
  const { link } = reviewedUpTo(d, task);
  return link && holderOf(d, d.read(link.parent_id));
}

const limitsOf = ({ allow, deny, except }: Term): string => JSON.stringify([allow, deny, except]);

/** A task has every term of its delegator, and none of its grants. So delegation cannot widen anything. */
function termsFor(d: Draft, task: Task, agent?: string): Term[] {
  const scopes = [...new Set([task, reviewedUpTo(d, task)])].map((one): Term => ({
    term: 'scope',
    allow: termsOf(d, one).permissions,
  }));
  const own = [...termsUnder(d.directory.policy?.policy, partyIn(d, task, agent)), ...scopes.filter(narrows)];
  const above = delegatorOf(d, task)?.terms ?? [];
  const known = new Set(above.length > 0 ? own.map(limitsOf) : []);
  return [
    ...own,
    ...above.filter((term) => !known.has(limitsOf(term))).map((term): Term => ({ ...term, above: true })),
  ];
}

/** What its latest run may do. A plan or a split task has no run, and so goes by the policy of today. */
export function holderOf(d: Draft, task: Task): Holder {
  const { task_id, runs, route, grants } = task;
  const run = (task.split ?? task.planned) ? undefined : runs.at(-1);
  if (!run) return { ...partyIn(d, task, route?.agent_id), terms: termsFor(d, task, route?.agent_id), granted: [] };
  const { terms } = pinOf(d.tree.get(treeField.pins(task_id)), runs.length, run.agent_id);
  return { ...partyIn(d, task, run.agent_id), terms, granted: grantedTo(grants, runs.length, run.agent_id) };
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

/** Gives why the task's caller may not give it to an agent or, without one, to the team that it names. */
export function denialsToCall(d: Draft, task: Place, { team }: Terms): (agent?: string) => Denial | undefined {
  const policy = d.directory.policy?.policy;
  const party = partyIn(d, task);
  const delegator = delegatorOf(d, task);
  // A team's boundary is on what is done in it, and not on who leads it.
  const terms = delegator?.terms ?? termsUnder({ ...policy, teams: [] }, party);
  const direct = delegator ? { agent: delegator.agent } : { user: party.user };
  const callers = [
    ...new Set([direct, { team: delegator?.team }, { team: party.team }].flatMap((who) => namesOf(who))),
  ];
  const lacks = (permission: string): Denial | undefined => denialOf(terms, permission, delegator?.granted);
  const toTeam = team === undefined ? undefined : lacks(`team:${team}`);
  return (agent) => {
    // Any agent may split its own task.
    if (toTeam || agent === undefined || agent === delegator?.agent) return toTeam;
    return lacks(`agent:${agent}`) ?? (policy && inboundDenial(policy, agent, callers, party.user));
  };
}
