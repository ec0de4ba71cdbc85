import { parse } from 'node:path';
import { LineCounter, parseAllDocuments } from 'yaml';
import type { Client, Rate, TeamFile } from '#sdk';
import { readText } from './read-text.js';

/** One document of a file that can be applied. */
export type Definition = TeamFile | { rates: Rate[] };

const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/**
 * The teams and rates in a YAML or JSON file, or none if no document in it has `team` or `rates`.
 * Their keys stay as written: the gateway is the one judge of them.
 */
export async function readDefinitions(file: string): Promise<Definition[]> {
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
  if (!documents.some(({ content }) => isMapping(content) && ('team' in content || 'rates' in content))) return [];

  const names = new Set<unknown>();
  let hasRates = false;
  return documents.map(({ offset, content }) => {
    if (isMapping(content) && 'rates' in content) {
      if ('team' in content) throw faultAt(offset, '"rates" needs a document of its own: put "---" before it');
      if (hasRates) throw faultAt(offset, 'a second "rates" would replace the first');
      hasRates = true;
      return content as { rates: Rate[] };
    }
    if (!isMapping(content) || !isMapping(content.team)) {
      throw faultAt(offset, 'each document needs "team", with the team\'s fields below it, or "rates"');
    }
    const name = content.team.name ?? parse(file).name;
    if (typeof name !== 'string') throw faultAt(offset, 'team.name must be text: put it in quotes');
    if (names.has(name)) throw faultAt(offset, `a second team is named "${name}"`);
    names.add(name);
    return { ...content, team: { ...content.team, name } };
  });
}

/** Resolves to the definition as the mesh stored it. */
export async function applyDefinition(client: Client, definition: Definition, file: string): Promise<Definition> {
  try {
    return await ('team' in definition ? client.putTeam(definition) : client.putRates(definition));
  } catch (cause) {
    const place = 'team' in definition ? `${file}, team ${JSON.stringify(definition.team.name)}` : file;
    throw new Error(`${place}: ${(cause as Error).message}`, { cause });
  }
}
