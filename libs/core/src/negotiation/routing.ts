import { DEFAULT_ENVIRONMENT, queueOf, Refusal, takesNewRuns } from '#contracts';
import type { Directory, Reason, Route, TaskRecord, Team, Terms } from '#contracts';
import type { Draft } from '../draft.js';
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

/** Any member may split its own task, so an agent can always delegate to itself. */
export function teamFor(d: Draft, delegator: string | undefined): Team | undefined {
  const { team } = d.head;
  return team?.members && delegator !== undefined ? { ...team, members: [...team.members, delegator] } : team;
}

/** Who the task asks for, and then its fallback. A root is not delegated, so the team restricts only the second. */
export function wishesFor(d: Draft, { link }: Pick<TaskRecord, 'link'>, terms: Terms): Wish[] {
  const delegator = link && d.read(link.parent_id).route;
  const environment = terms.environment ?? delegator?.environment ?? DEFAULT_ENVIRONMENT;
  const team = teamFor(d, delegator?.agent_id);
  const { agent, capability, fallback } = terms;
  const first = link
    ? { agent, capability, environment, team }
    : { agent: team?.leader ?? agent, capability, environment };
  return fallback === undefined ? [first] : [first, { capability: fallback, environment, team }];
}

/** Whether an agent has taken the task. It then keeps that agent, whose journal it holds. */
export const isAgreed = ({ runs, negotiations }: Readonly<TaskRecord>): boolean =>
  runs.length > 0 || negotiations?.at(-1)?.decision === 'accept';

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
