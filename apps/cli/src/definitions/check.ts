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
}

type Reading = Definition & { faults: Fault[] };

/** Judges documents as the gateway will, as far as that can be done without a mesh. It throws all their faults. */
export function checkDocuments(sources: Source[]): Definition[] {
  const readings = sources.map(read);
  const withRepeats = readings.map((reading, nth) => ({
    ...reading,
    faults: [...reading.faults, ...repeatFaults(reading, readings.slice(0, nth))],
  }));
  checkAmong(withRepeats, { teams: [], isAgent: () => true });
  return readings;
}

/** Judges each team among those that there will be once all are applied. */
export function checkAmong(definitions: (Definition | Reading)[], { teams: stored, isAgent }: Surroundings): void {
  const teams = [...stored, ...definitions.flatMap(({ team }) => team ?? [])];
  reportFaults(
    definitions.map((one) => ({
      source: one.source,
      faults: [...('faults' in one ? one.faults : []), ...(one.team ? teamFaults(one.team, { teams, isAgent }) : [])],
    })),
  );
}

function read(source: Source): Reading {
  const { file, content } = source;
  const refused = (message: string, ...path: string[]): Reading => ({ source, faults: [{ path, message }] });
  if (!isObject(content)) return refused('each document needs "team", with the team\'s fields below it, or "rates"');
  try {
    assertFits(content, 'the document');
  } catch (error) {
    return refused((error as Error).message);
  }
  if ('team' in content && 'rates' in content)
    return refused('"rates" needs a document of its own: put "---" before it', 'rates');
  if (holdsRates(Object.keys(content))) return { source, ...readRates(content) };
  const { team, faults } = readTeamFile(content, parse(file).name);
  return { source, team, faults: [...faults, ...emptyListFaults(content.team)] };
}

/** Also if the key is misspelt. */
const holdsRates = (keys: string[]): boolean =>
  keys.includes('rates') || keys.every((key) => nearest(key, ['team', 'transport', 'rates', '$schema']) === 'rates');

/** An empty value counts as left out, which for these would turn what looks like none into all. */
function emptyListFaults(team: unknown): Fault[] {
  return ['members', 'handoff_fields']
    .filter((key) => isObject(team) && team[key] === null)
    .map((key) => ({ path: ['team', key], message: `${key} is empty: write [] for none, or leave it out for all` }));
}

function repeatFaults({ team, rates }: Definition, earlier: Definition[]): Fault[] {
  const first = earlier.find((one) => (team ? one.team?.name === team.name : rates && one.rates))?.source;
  if (!first) return [];
  const [path, what] = team
    ? ['team', `a second team is named ${quoted(team.name)}, and`]
    : ['rates', 'a second "rates"'];
  return [{ path: [path], message: `${what} would replace that of ${first.file}, line ${first.lineOf([path])}` }];
}
