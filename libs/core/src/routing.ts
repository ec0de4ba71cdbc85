import { closest } from 'fastest-levenshtein';
import { DEFAULT_ENVIRONMENT, must, ordinalOf, Refusal, treeField } from '#contracts';
import type { Directory, DirectoryEntry, RefusalCode, Route, TaskRecord, Team } from '#contracts';
import type { Draft } from './draft.js';

function unknown(code: RefusalCode, what: string, name: string, known: string[]): Refusal {
  const hint = known.length > 0 ? `The nearest is "${closest(name, known)}".` : 'None is known yet.';
  return new Refusal(code, `There is no ${what} "${name}". ${hint}`);
}

export function findTeam({ teams }: Directory, name: string): Team {
  const team = teams.find((candidate) => candidate.name === name);
  if (team) return team;
  const names = teams.map((candidate) => candidate.name);
  throw unknown('unknown_team', 'team', name, names);
}

/** Stands in for chance, which the rules do not have. */
export function scatter(taskId: string): number {
  return parseInt(taskId.slice(20, 26), 32) + ordinalOf(taskId);
}

/** Who takes the task's next run. Once it has had one, it keeps its agent, whose journal it holds. */
export function routeFor(d: Draft, task: Readonly<TaskRecord>): Route | Refusal {
  const spec = must(d.tree, treeField.spec(task.task_id));
  const delegator = task.link && d.read(task.link.parent_id).route;
  const environment = spec.environment ?? delegator?.environment ?? DEFAULT_ENVIRONMENT;
  const capability = task.route?.capability ?? spec.capability;
  const leader = task.link ? undefined : d.head.team?.leader;
  const agent = task.runs.at(-1)?.agent_id ?? leader ?? spec.agent;

  const { agents } = d.directory;
  const named = agents.filter((entry) => agent === undefined || entry.agent_id === agent);
  if (agent !== undefined && named.length === 0) {
    const ids = agents.map((entry) => entry.agent_id);
    return unknown('unknown_agent', 'agent', agent, ids);
  }
  const able = named.filter((entry) => capability === undefined || entry.capabilities.includes(capability));
  if (capability !== undefined && able.length === 0) {
    const what = agent === undefined ? 'capability' : `capability of "${agent}" named`;
    const names = named.flatMap((entry) => entry.capabilities);
    return unknown('unknown_capability', what, capability, names);
  }

  // Any member may split its own task. Roots are not delegated, so the team does not restrict them.
  const { team } = d.head;
  const members = delegator && team?.members && [...team.members, delegator.agent_id];
  const allowed = able.filter((entry) => members?.includes(entry.agent_id) ?? true);
  const chosen = choose(allowed, environment, scatter(task.task_id));
  if (!chosen) {
    const outsiders = [...new Set(able.map((entry) => `"${entry.agent_id}"`))].join(', ');
    return new Refusal(
      'not_a_member',
      `Only ${outsiders} could take this, and team "${team?.name ?? ''}" has no such member`,
    );
  }
  const { agent_id, version, capabilities, model } = chosen;
  return { agent_id, version, capability: capability ?? capabilities[0] ?? '', environment, model };
}

/** Spreads tasks over the agents that are best placed, and takes the current version of the one chosen. */
function choose(entries: DirectoryEntry[], environment: string, seed: number): DirectoryEntry | undefined {
  const here = entries.filter((entry) => entry.environment === environment);
  const best = [here.filter((entry) => entry.online), here, entries].find((group) => group.length > 0) ?? [];
  const ids = [...new Set(best.map((entry) => entry.agent_id))].sort();
  const id = ids[seed % ids.length];
  return best.filter((entry) => entry.agent_id === id).sort((a, b) => b.since - a.since)[0];
}

export function isOnline({ agents }: Directory, route: Route): boolean {
  return agents.some(
    ({ online, agent_id, version, environment }) =>
      online && agent_id === route.agent_id && version === route.version && environment === route.environment,
  );
}
