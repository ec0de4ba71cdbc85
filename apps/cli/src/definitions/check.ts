import { parse } from 'node:path';
import { assertFits, nearest, quoted, teamFaults } from '#contracts';
import type { Fault, Rate, Surroundings, Team } from '#contracts';
import { isObject, readRates, readTeamFile } from '#contracts/dto';
import type { Source } from './documents.js';
import { reportFaults } from './report.js';

/** A document that can be applied: a team, or all rates. */
export interface Definition {
  source: Source;
  team?: Team;
  rates?: Rate[];
  /** Those of its keys and values. */
  faults: Fault[];
}

/** Judges documents as the gateway will, as far as that can be done without a mesh. It throws all their faults. */
export function checkDocuments(sources: Source[]): Definition[] {
  const definitions = sources.map(read);
  for (const [nth, one] of definitions.entries()) one.faults.push(...repeatFaults(one, definitions.slice(0, nth)));
  checkAmong(definitions, { teams: [], isAgent: () => true });
  return definitions;
}

/** Judges each team among those that there will be once all are applied. */
export function checkAmong(definitions: Definition[], { teams: stored, isAgent }: Surroundings): void {
  const teams = [...stored, ...definitions.flatMap(({ team }) => team ?? [])];
  reportFaults(
    definitions.map(({ source, team, faults }) => ({
      source,
      faults: [...faults, ...(team ? teamFaults(team, { teams, isAgent }) : [])],
    })),
  );
}

function read(source: Source): Definition {
  const { file, content } = source;
  const refused = (message: string, ...path: string[]): Definition => ({ source, faults: [{ path, message }] });
  if (!isObject(content)) return refused('each document needs "team", with the team\'s fields below it, or "rates"');
  try {
    assertFits(content, 'the document');
  } catch (error) {
    return refused((error as Error).message);
  }
  if ('team' in content && 'rates' in content)
    return refused('"rates" needs a document of its own: put "---" before it', 'rates');
  const reading = { refuseEmpty: true };
  if (holdsRates(Object.keys(content))) return { source, ...readRates(content, reading) };
  return { source, ...readTeamFile(content, parse(file).name, reading) };
}

/** Also if the key is misspelt. */
const holdsRates = (keys: string[]): boolean =>
  keys.includes('rates') || keys.map((key) => nearest(key, ['team', 'transport', 'rates'])).join() === 'rates';

function repeatFaults({ team, rates }: Definition, earlier: Definition[]): Fault[] {
  const first = earlier.find((one) => (team ? one.team?.name === team.name : rates && one.rates))?.source;
  if (!first) return [];
  const [path, what] = team
    ? ['team', `a second team is named ${quoted(team.name)}, and`]
    : ['rates', 'a second "rates"'];
  return [{ path: [path], message: `${what} would replace that of ${first.file}, line ${first.lineOf([path])}` }];
}
