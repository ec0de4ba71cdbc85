import { closest } from 'fastest-levenshtein';
import { currentOf, Refusal } from '#contracts';
import type { CapabilityDeclaration, Directory, DirectoryEntry, RefusalCode, Team } from '#contracts';

const NEAREST = 3;

/** Who is asked for. */
export interface Wish {
  agent?: string;
  capability?: string;
  environment: string;
  /** The team, with all who may be chosen. */
  team?: Team;
}

/** An agent's current version, and what it would be asked to do. */
export interface Candidate {
  entry: DirectoryEntry;
  capability: CapabilityDeclaration;
}

export function unknown(code: RefusalCode, what: string, name: string, known: string[]): Refusal {
  const left = new Set(known);
  const nearest: string[] = [];
  while (left.size > 0 && nearest.length < NEAREST) {
    const next = closest(name, [...left]);
    left.delete(next);
    nearest.push(`"${next}"`);
  }
  const [first, ...others] = nearest;
  const hint = first ? `The nearest is ${[first, ...others].join(', then ')}.` : 'None is known yet.';
  return new Refusal(code, `There is no ${what} "${name}". ${hint}`);
}

export function findTeam({ teams }: Directory, name: string): Team {
  const team = teams.find((candidate) => candidate.name === name);
  if (team) return team;
  const names = teams.map((candidate) => candidate.name);
  throw unknown('unknown_team', 'team', name, names);
}

export const admits = (team: Team | undefined, { agent_id }: DirectoryEntry): boolean =>
  team?.members?.includes(agent_id) ?? true;

/** One for each agent that fits the wish. Where none has registered in its environment, any of them may yet. */
export function candidatesFor({ agents }: Directory, wish: Wish): Candidate[] | Refusal {
  const { agent, capability, environment, team } = wish;
  const named = agents.filter((entry) => agent === undefined || entry.agent_id === agent);
  if (agent !== undefined && named.length === 0) {
    const ids = agents.map((entry) => entry.agent_id);
    return unknown('unknown_agent', 'agent', agent, ids);
  }
  const able = named.flatMap((entry) => {
    const declared = entry.capabilities.find(({ name }) => capability === undefined || name === capability);
    return declared ? { entry, capability: declared } : [];
  });
  if (able.length === 0) {
    const what = agent === undefined ? 'capability' : `capability of "${agent}" named`;
    const names = named.flatMap((entry) => entry.capabilities.map(({ name }) => name));
    return unknown('unknown_capability', what, capability ?? '', names);
  }
  const allowed = able.filter(({ entry }) => admits(team, entry));
  if (allowed.length === 0) {
    const outsiders = [...new Set(able.map(({ entry }) => `"${entry.agent_id}"`))].join(', ');
    const message = `Only ${outsiders} could take this, and team "${team?.name ?? ''}" has no such member`;
    return new Refusal('not_a_member', message);
  }

  const here = allowed.filter(({ entry }) => entry.environment === environment);
  const pool = here.length > 0 ? here : allowed;
  const entries = pool.map(({ entry }) => entry);
  return pool.filter(({ entry }) => entry === currentOf(entries.filter((other) => other.agent_id === entry.agent_id)));
}
