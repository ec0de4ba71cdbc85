import { parse } from 'node:path';
import { assertFits, nearest, quoted, teamFaults } from '#contracts';
import type { Fault, Policy, Quota, Rate, Surroundings, Team } from '#contracts';
import { isObject, readPolicy, readQuotas, readRates, readTeamFile } from '#contracts/dto';
import { DEFINITION_KEYS, type Source } from './documents.js';
import { reportFaults } from './report.js';

/** A document that can be applied: a team, all rates, the policy, or all quotas. */
export interface Definition {
  source: Source;
  team?: Team;
  rates?: Rate[];
  policy?: Policy;
  quotas?: Quota[];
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

/** What a tenant has one of. */
const READERS = { rates: readRates, policy: readPolicy, quotas: readQuotas };
const SINGLES = Object.keys(READERS) as (keyof typeof READERS)[];

function read(source: Source): Definition {
  const { file, content } = source;
  const refused = (message: string, ...path: string[]): Definition => ({ source, faults: [{ path, message }] });
  if (!isObject(content))
    return refused('each document needs "team", with the team\'s fields below it, or "rates", "policy" or "quotas"');
  try {
    assertFits(content, 'the document');
  } catch (error) {
    return refused((error as Error).message);
  }
  const [kind, second] = DEFINITION_KEYS.filter((key) => key in content);
  if (second) return refused(`"${second}" needs a document of its own: put "---" before it`, second);

  // Also if the key is misspelt.
  const keys = Object.keys(content).filter((key) => key !== '$schema');
  const meant = kind ?? keys.map((key) => nearest(key, [...DEFINITION_KEYS, 'transport'])).join();
  const single = SINGLES.find((key) => key === meant);
  const reading = { refuseEmpty: true };
  return { source, ...(single ? READERS[single](content, reading) : readTeamFile(content, parse(file).name, reading)) };
}

function repeatFaults(definition: Definition, earlier: Definition[]): Fault[] {
  const { team } = definition;
  const single = SINGLES.find((key) => definition[key]);
  const first = earlier.find((one) => (team ? one.team?.name === team.name : single && one[single]))?.source;
  if (!first) return [];
  const path = single ?? 'team';
  const what = team ? `a second team is named ${quoted(team.name)}, and` : `a second "${path}"`;
  return [{ path: [path], message: `${what} would replace that of ${first.file}, line ${first.lineOf([path])}` }];
}
