import { parse } from 'node:path';
import { LineCounter, parseAllDocuments } from 'yaml';
import type { TeamFile } from '#sdk';
import { readText } from './read-text.js';

const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/**
 * The teams in a YAML or JSON file, or none if no document in it has a `team`.
 * Their keys stay as written: the gateway is the one judge of them.
 */
export async function readTeams(file: string): Promise<TeamFile[]> {
  const lineCounter = new LineCounter();
  const faultAt = (offset: number, message: string): Error =>
    new Error(`${file}, line ${lineCounter.linePos(offset).line}: ${message}`);

  const documents = parseAllDocuments(await readText(file), { lineCounter, prettyErrors: false })
    .map((document) => {
      const [error] = document.errors;
      if (error) throw faultAt(error.pos[0], error.message);
      const offset = document.contents?.range[0] ?? 0;
      try {
        return { offset, content: document.toJS() as unknown };
      } catch (unresolved) {
        throw faultAt(offset, (unresolved as Error).message);
      }
    })
    .filter(({ content }) => content !== null);
  if (!documents.some(({ content }) => isMapping(content) && 'team' in content)) return [];

  const names = new Set<unknown>();
  return documents.map(({ offset, content }) => {
    if (!isMapping(content) || !isMapping(content.team)) {
      throw faultAt(offset, 'each document of a team file needs "team", with the team\'s fields below it');
    }
    const name = content.team.name ?? parse(file).name;
    if (typeof name !== 'string') throw faultAt(offset, 'team.name must be text: put it in quotes');
    if (names.has(name)) throw faultAt(offset, `a second team is named "${name}"`);
    names.add(name);
    return { ...content, team: { ...content.team, name } };
  });
}
