import { DEFAULT_ENVIRONMENT, EMPTY_DIRECTORY, Refusal, refuseFaults, teamFaults } from '#contracts';
import type { Directory, DirectoryEntry, Team, TeamFile } from '#contracts';
import { readTeamFile } from '#contracts/dto';
import type { ServedAgent } from '#execution';
import { copyOf } from './store.js';

export const WORKER = 'test-worker';
/** A worker's default. */
const CONCURRENCY = 16;

export const slotsOf = ({ max_concurrency = CONCURRENCY }: ServedAgent): number =>
  Math.min(max_concurrency, CONCURRENCY);

/** One worker serves every agent. Of two versions of an agent, the later in the list is the current one. */
export function directoryOf(agents: ServedAgent[], files: TeamFile[]): Directory {
  const entries = agents.map((agent, since): DirectoryEntry => ({
    ...agent.declaration,
    environment: DEFAULT_ENVIRONMENT,
    online: true,
    load: 0,
    workers: [WORKER],
    slots: slotsOf(agent),
    since,
  }));
  return copyOf({ ...EMPTY_DIRECTORY, agents: entries, teams: teamsIn(files, entries) });
}

/** Each is judged among all the others, so their order does not matter. */
function teamsIn(files: TeamFile[], agents: DirectoryEntry[]): Team[] {
  const teams = files.map((file, nth) => {
    const { team, faults } = readTeamFile(file, 'unnamed');
    refuseFaults(faults, `teams[${nth}]`);
    if (team && file.team.name) return team;
    throw new Refusal('invalid_request', `teams[${nth}]: team.name must be given`);
  });
  const isAgent = (name: string): boolean => agents.some(({ agent_id }) => agent_id === name);
  for (const team of teams) {
    const what = `The team "${team.name}"`;
    if (teams.find(({ name }) => name === team.name) !== team)
      throw new Refusal('invalid_request', `${what} is given twice`);
    refuseFaults(teamFaults(team, { teams, isAgent }), what);
  }
  return teams;
}
