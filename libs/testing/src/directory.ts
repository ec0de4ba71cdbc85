import { DEFAULT_ENVIRONMENT, EMPTY_DIRECTORY, Refusal } from '#contracts';
import type { Directory, DirectoryEntry, Team, TeamFile } from '#contracts';
import { check, TeamFileDto } from '#contracts/dto';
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
  return copyOf({ ...EMPTY_DIRECTORY, agents: entries, teams: files.map(teamIn) });
}

function teamIn(file: TeamFile, nth: number): Team {
  const what = `teams[${nth}]`;
  const { team, transport }: TeamFile = check(TeamFileDto, file, what);
  if (team.name === undefined) throw new Refusal('invalid_request', `${what}: team.name must be given`);
  return { ...team, name: team.name, transport };
}
