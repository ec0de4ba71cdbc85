import type { TeamFile } from '#sdk';
import { readTeams } from '../teams.js';

interface SortedFiles {
  agentFiles: string[];
  teams: { file: string; team: TeamFile }[];
}

/** Team files and adapter files share their extensions, so they are told apart by content. */
export async function sortFiles(files: string[]): Promise<SortedFiles> {
  const sorted: SortedFiles = { agentFiles: [], teams: [] };
  for (const file of files) {
    const teams = /\.(ya?ml|json)$/i.test(file) ? await readTeams(file) : [];
    if (teams.length === 0) sorted.agentFiles.push(file);
    sorted.teams.push(...teams.map((team) => ({ file, team })));
  }
  return sorted;
}
