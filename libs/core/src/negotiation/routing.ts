import { DEFAULT_ENVIRONMENT, queueOf, Refusal, takesNewRuns, teamOf } from '#contracts';
import type { Directory, Reason, Route, TaskRecord, Team, Terms } from '#contracts';
import type { Draft } from '../draft.js';
import { termsOf } from '../tasks/tasks.js';
import { leaderOf, leads, membersOf } from '../teams/topology.js';
import { candidatesFor, type Candidate, type Wish } from './candidates.js';

export function routeOf(task: Readonly<TaskRecord>): Route {
  if (!task.route) throw new Error(`Task ${task.task_id} has a turn and no route`);
  return task.route;
}

export const queueFor = (d: Draft, route: Route): string =>
  queueOf(d.head.tenant, route.agent_id, route.version, route.environment);

export function routeTo({ entry, capability }: Candidate, { environment }: Pick<Wish, 'environment'>): Route {
  const { agent_id, version, model } = entry;
  return { agent_id, version, capability: capability.name, environment, model };
}

/** Whom a task may give work to. Any member may split its own task, so an agent can always delegate to itself. */
export function teamFor(d: Draft, delegator: Pick<TaskRecord, 'team' | 'route'>): Team | undefined {
  const team = teamOf(d.tree, delegator);
  const members = team && membersOf(team);
  return team && members
    ? { ...team, members: [...members, ...(delegator.route ? [delegator.route.agent_id] : [])] }
    : team;
}

export const environmentOf = (d: Draft, task: Readonly<TaskRecord>): string =>
  task.route?.environment ??
  termsOf(d, task).environment ??
  (task.link ? environmentOf(d, d.read(task.link.parent_id)) : DEFAULT_ENVIRONMENT);

/** Who the task asks for, and then its fallback. No team restricts who leads it, or a reviewer once named. */
export function wishesFor(
  d: Draft,
  task: Pick<TaskRecord, 'task_id' | 'link' | 'team' | 'assignee'>,
  terms: Terms,
): Wish[] {
  const { link, assignee } = task;
  const parent = link && d.read(link.parent_id);
  const environment = terms.environment ?? (parent ? environmentOf(d, parent) : DEFAULT_ENVIRONMENT);
  const team = teamFor(d, parent && !leads(task) ? parent : { team: task.team });
  const { agent, capability, fallback } = terms;
  if (assignee) return [{ agent: assignee.agent_id, capability: assignee.capability, environment, team }];
  const first = leads(task)
    ? { agent: leaderOf(team) ?? agent, capability, environment }
    : { agent, capability, environment, team: link?.reviews ? undefined : team };
  return fallback === undefined ? [first] : [first, { capability: fallback, environment, team }];
}

/** Whether an agent has taken the task. It then keeps that agent, whose journal it holds. */
export const isAgreed = ({ runs, assignee, negotiations, negotiated }: Readonly<TaskRecord>): boolean =>
  runs.length > (assignee?.runs ?? 0) || negotiations?.slice(negotiated).at(-1)?.decision === 'accept';

/** The current version of the task's agent, if any can still do it. */
export function currentRoute(d: Draft, task: Readonly<TaskRecord>): Route {
  const route = routeOf(task);
  const wish = { agent: route.agent_id, capability: route.capability, environment: route.environment };
  const found = candidatesFor(d.directory, wish);
  return found instanceof Refusal || !found[0] ? route : routeTo(found[0], wish);
}

/** Why no worker will take a turn, if none will. */
export function obstacleTo({ agents }: Directory, route: Route, startsRun: boolean): Reason | undefined {
  const { agent_id, version, environment } = route;
  const entry = agents.find((a) => a.agent_id === agent_id && a.version === version && a.environment === environment);
  if (entry && (startsRun ? takesNewRuns(entry) : entry.online)) return undefined;
  const which = `version ${version} of "${agent_id}" in environment "${environment}"`;
  if (startsRun && entry?.maintenance !== undefined) {
    return { code: 'agent_maintenance', message: `"${agent_id}" is in maintenance: ${entry.maintenance}` };
  }
  if (startsRun && entry?.withdrawn) {
    return { code: 'version_withdrawn', message: `Only ${which} can do it, and that version is withdrawn` };
  }
  return { code: 'agent_offline', message: `No worker is serving ${which}` };
}
