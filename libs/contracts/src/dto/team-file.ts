import type { Team, TeamFile } from '../directory/directory.js';
import { lastKey, MAX_FAULTS, quoted, refuseFaults, type Fault } from '../common/faults.js';
import { IDENTIFIER, IDENTIFIER_RULE, MAX_TEAMS } from '../common/limits.js';
import { Refusal } from '../common/refusal.js';
import { teamFaults, type Surroundings } from '../teams/team-rules.js';
import { checkTyped, type Reading } from './check.js';
import { TeamFileDto } from './team.js';

/** Without one of these, the rules of teams would find faults that are none. */
const HINGES = new Set([
  ...['team', 'name', 'topology', 'leader', 'members', 'integrator', 'disagreement', 'plan'],
  ...['agent', 'capability', 'expires_in'],
]);

/**
 * The faults in the keys and values of a team file, and its team if enough is sound for `teamFaults` to judge.
 * `name` is that of a team that has none.
 */
export function readTeamFile(file: unknown, name: string, reading?: Reading): { team?: Team; faults: Fault[] } {
  const { sound, faults } = checkTyped(TeamFileDto, file, reading);
  const { team, transport }: Partial<TeamFile> = sound;
  if (!team || faults.length > MAX_FAULTS || faults.some(({ path }) => HINGES.has(lastKey(path)))) return { faults };
  if (team.name === undefined && !IDENTIFIER.test(name))
    faults.push({ path: ['team', 'name'], message: `name ${IDENTIFIER_RULE}, and its default is ${quoted(name)}` });
  return { team: { name, ...team, ...(transport && { transport }) }, faults };
}

/** Returns the team as it is to be stored, or refuses the file with its causes. */
export function checkTeamFile(file: unknown, name: string, surroundings: Surroundings): Team {
  const { team, faults } = readTeamFile(file, name);
  refuseFaults(team ? [...faults, ...teamFaults(team, surroundings)] : faults, 'The team file');
  if (surroundings.teams.filter((other) => other.name !== name).length >= MAX_TEAMS)
    throw new Refusal('too_large', `The tenant has ${MAX_TEAMS} teams already, which is the limit`);
  return team as Team;
}
