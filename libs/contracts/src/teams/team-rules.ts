import { circleThrough } from './circle.js';
import type { Team } from '../directory/directory.js';
import { MAX_FAULTS, quoted, type Fault, type Path } from '../common/faults.js';
import { agentReviewers, planFaults } from './plan-rules.js';

/** What a team is judged among. */
export interface Surroundings {
  /** The tenant's teams. One of the same name is the one that it replaces. */
  teams: Team[];
  /** Whether an agent of this name has registered. */
  isAgent: (name: string) => boolean;
}

/** The first faults of a team whose keys each have a sound value. Paths are those of its file. */
export function teamFaults(team: Team, { teams, isAgent }: Surroundings): Fault[] {
  const byName = new Map([...teams, team].map((one) => [one.name, one]));
  const parts = [
    peerFaults(team),
    flatFaults(team, byName, isAgent),
    levelFaults(team, byName),
    planFaults(team),
    inboxFaults(team),
  ];
  const faults: Fault[] = [];
  for (const part of parts) {
    for (const { path, message } of part)
      if (faults.push({ path: ['team', ...path], message }) === MAX_FAULTS) return faults;
  }
  return faults;
}

const fault = (key: string, why: string): Fault => ({ path: [key], message: `${key} ${why}` });

function* peerFaults(team: Team): Generator<Fault> {
  const { topology = 'supervisor', leader, integrator, disagreement, members = [] } = team;
  if (topology !== 'peer') {
    for (const key of ['integrator', 'disagreement', 'review'] as const)
      if (team[key] !== undefined) yield fault(key, `is only for a peer team, and the topology is ${topology}`);
    return;
  }
  if (integrator === undefined)
    yield fault('integrator', 'must be given in a peer team, so that someone answers for the result');
  else if (leader !== undefined && leader !== integrator)
    yield fault('leader', `${quoted(leader)} is not the integrator, ${quoted(integrator)}, who leads a peer team`);
  if (disagreement === undefined) yield fault('disagreement', 'must be given in a peer team: majority or integrator');
  if (new Set([...members, integrator ?? []].flat()).size < 2)
    yield fault('members', 'must be at least two in a peer team, counting the integrator');
}

/** The names that a team uses where only an agent can stand. */
function agentsOf({ leader, integrator, plan = [] }: Team): (string | undefined)[] {
  return [leader, integrator, ...plan.flatMap((task) => [task.agent, ...agentReviewers(task)])];
}

/** Outside a hierarchy a member is an agent. A team's name is refused only if nothing shows that an agent has it too. */
function* flatFaults(team: Team, teams: Map<string, Team>, isAgent: Surroundings['isAgent']): Generator<Fault> {
  if (team.topology === 'hierarchical') return;
  const agents = new Set([team.name, ...agentsOf(team)]);
  for (const [nth, name] of (team.members ?? []).entries()) {
    const namesake = teams.get(name);
    if (!namesake || agents.has(name) || isAgent(name) || agentsOf(namesake).includes(name)) continue;
    yield {
      path: ['members', nth],
      message: `members has the team ${quoted(name)}, which needs the topology hierarchical. If an agent is meant, start its worker first`,
    };
  }
}

/** The names by which a team may delegate to teams, each with where it stands. */
function innerNames({ topology, members, plan = [] }: Team): { name: string; path: Path }[] {
  if (topology !== 'hierarchical') return [];
  if (members) return members.map((name, nth) => ({ name, path: ['members', nth] }));
  return plan.flatMap(({ team }, nth) => (team === undefined ? [] : { name: team, path: ['plan', nth, 'team'] }));
}

const isAnswerable = ({ leader, integrator, plan }: Team): boolean => (leader ?? integrator ?? plan) !== undefined;

function* levelFaults(team: Team, teams: Map<string, Team>): Generator<Fault> {
  const inside = new Map([...teams].map(([name, one]) => [name, innerNames(one).map((inner) => inner.name)]));
  const circle = circleThrough(team.name, (name) => inside.get(name) ?? []) ?? [];
  for (const { name, path } of innerNames(team)) {
    const inner = teams.get(name);
    if (name === circle[1])
      yield { path, message: `${quoted(name)} makes teams contain each other: ${circle.join(' → ')}` };
    else if (inner && !isAnswerable(inner))
      yield { path, message: `the member team ${quoted(name)} has no leader, integrator or plan to answer for it` };
  }
  if (isAnswerable(team)) return;
  for (const [outer, names] of inside) {
    if (outer !== team.name && names.includes(team.name))
      yield fault('leader', `must be given, or a plan: as a member of ${quoted(outer)}, someone must answer for it`);
  }
}

/** An approval's `default` also serves a question that brings its own `expires_in`. A review brings none. */
function* inboxFaults({ inbox }: Team): Generator<Fault> {
  if (inbox?.review?.default !== undefined && inbox.review.expires_in === undefined)
    yield { path: ['inbox', 'review', 'default'], message: 'default has no effect without expires_in' };
}
