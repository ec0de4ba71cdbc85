import { OTHERS, type Policy, type PolicyVersion, type Rule } from './policy.js';
import { Refusal } from '../common/refusal.js';

/** The permissions that the mesh itself checks. An agent has any other only by its policy, or by a grant. */
export const BUILT_IN = ['agent', 'team', 'tool', 'artifact', 'memory'];

export const MAX_PERMISSION_LENGTH = 512;

export const TERMS = ['person', 'team', 'agent', 'resource', 'scope'] as const;
export type TermName = (typeof TERMS)[number];

/** One term of the intersection. Part of the stored format. */
export interface Term extends Rule {
  term: TermName;
  /** Whose it is. */
  name?: string;
  /** What it leaves out, though it does not deny it. A grant can give that. */
  except?: string[];
  /** It bounds a task above, and so is a part of the delegated scope. */
  above?: true;
}

/** What a task's runs are bound by, from one run on. Part of the stored format. */
export interface Pin {
  run: number;
  policy_version?: number;
  terms: Term[];
}

/** Holds for a task's runs from `run` on, until its round ends. Part of the stored format. */
export interface PermissionGrant {
  permission: string;
  run: number;
  last_run?: number;
}

/** The intersection of a run's terms. */
export interface Permissions {
  allow: string[];
  /** Not these, though `allow` covers them. */
  deny: string[];
  /** What a person has granted to the task. */
  granted: string[];
}

/** Who acts, for whom, and in which team. */
export interface Party {
  user: string;
  team?: string;
  agent?: string;
}

/** A refusal by policy, with the term that caused it. */
export class Denial extends Refusal {
  constructor(
    readonly permission: string,
    readonly term: TermName,
    /** No grant can lift it. */
    readonly explicit: boolean,
    why: string,
  ) {
    super('not_permitted', `${JSON.stringify(permission)} is not permitted: ${why}`);
  }
}

// A pattern covers all that starts with its stem. So of two patterns, either one lies within the other, or they share
// nothing, and an intersection is exact.
export const stemOf = (pattern: string): string => (pattern.endsWith('*') ? pattern.slice(0, -1) : `${pattern}:`);

const covers = (patterns: string[] | undefined, permission: string): boolean =>
  patterns?.some((pattern) => `${permission}:`.startsWith(stemOf(pattern))) ?? false;

/** A user's name may hold a colon, so one of these never covers another. */
const names = (patterns: string[] | undefined, who: string[]): boolean =>
  patterns?.some((one) => who.some((name) => (one.endsWith('*') ? name.startsWith(stemOf(one)) : name === one))) ??
  false;

export const namesOf = ({ user, team, agent }: Partial<Party>): string[] =>
  Object.entries({ user, team, agent }).flatMap(([kind, name]) => (name === undefined ? [] : `${kind}:${name}`));

const unlessEmpty = (list: string[]): string[] | undefined => (list.length > 0 ? list : undefined);

function ruleFor<Entry extends { name: string }>(
  entries: Entry[] = [],
  name: string,
  ruleOf: (entry: Entry) => Rule | undefined,
): Rule {
  const rules = [name, OTHERS].flatMap((wanted) => entries.filter((entry) => entry.name === wanted).map(ruleOf));
  return {
    allow: rules.find((rule) => rule?.allow)?.allow,
    deny: unlessEmpty([...new Set(rules.flatMap((rule) => rule?.deny ?? []))]),
  };
}

export const narrows = ({ allow, deny, except }: Term): boolean => (allow ?? deny ?? except) !== undefined;

const builtIn = (agent: string): Term => ({ term: 'agent', name: agent, allow: BUILT_IN });

/** The terms that a policy sets for a party. */
export function termsUnder(policy: Policy | undefined, party: Party): Term[] {
  const { user, team, agent } = party;
  if (!policy) return agent === undefined ? [] : [builtIn(agent)];
  const { people, teams, agents, resources = [] } = policy;
  const terms: Term[] = [{ term: 'person', name: user, ...ruleFor(people, user, (rule) => rule) }];
  if (team !== undefined) terms.push({ term: 'team', name: team, ...ruleFor(teams, team, (rule) => rule) });
  if (agent !== undefined) {
    const { allow = BUILT_IN, deny } = ruleFor(agents, agent, ({ outbound }) => outbound);
    terms.push({ term: 'agent', name: agent, allow, deny });
  }
  const who = namesOf(party);
  const where = (test: (rule: Rule) => boolean): string[] | undefined =>
    unlessEmpty(resources.filter(test).map(({ name }) => name));
  terms.push({
    term: 'resource',
    name: who.join(', '),
    deny: where(({ deny }) => names(deny, who)),
    except: where(({ allow }) => allow !== undefined && !names(allow, who)),
  });
  return terms.filter(narrows);
}

function wordsFor({ term, name = '' }: Term, explicit: boolean): string {
  const verb = explicit ? 'denies it' : 'does not allow it';
  return {
    person: `the policy for the person ${JSON.stringify(name)} ${verb}`,
    team: `the boundary of the team "${name}" ${verb}`,
    agent: `the outbound policy of the agent "${name}" ${verb}`,
    resource: `the resource policy ${explicit ? 'denies it to one' : 'allows it to none'} of ${name}`,
    scope: `the delegated scope ${verb}`,
  }[term];
}

/** Why the terms withhold a permission, if they do. A grant gives the one permission that it names. */
export function denialOf(terms: Term[], permission: string, granted: string[] = []): Denial | undefined {
  const lacks = ({ allow, except }: Term): boolean =>
    (allow !== undefined && !covers(allow, permission)) || covers(except, permission);
  const denying = terms.find(({ deny }) => covers(deny, permission));
  const term = denying ?? (granted.includes(permission) ? undefined : terms.find(lacks));
  if (!term) return undefined;
  const explicit = term === denying;
  const why = wordsFor(term, explicit);
  return term.above
    ? new Denial(permission, 'scope', explicit, `the delegated scope lacks it, as for a task above, ${why}`)
    : new Denial(permission, term.term, explicit, why);
}

/** Inbound allows only the direct callers that it names. Its `deny` also holds for the user behind them. */
export function inboundDenial(policy: Policy, agent: string, callers: string[], user: string): Denial | undefined {
  const { allow, deny } = ruleFor(policy.agents, agent, ({ inbound }) => inbound);
  const denied = [...callers, ...namesOf({ user })].find((one) => names(deny, [one]));
  if (denied === undefined && (!allow || names(allow, callers))) return undefined;
  const verb = denied === undefined ? `does not allow ${callers.join(' or ')}` : `denies ${denied}`;
  return new Denial(
    `agent:${agent}`,
    'agent',
    denied !== undefined,
    `the inbound policy of the agent "${agent}" ${verb}`,
  );
}

export const personDenial = (latest: PolicyVersion | undefined, user: string, permission: string): Denial | undefined =>
  denialOf(termsUnder(latest?.policy, { user }), permission);

/** For what a person does outside any run. */
export function assertPersonMay(latest: PolicyVersion | undefined, user: string, permission: string): void {
  const denial = personDenial(latest, user, permission);
  if (denial) throw denial;
}

/** What a run is bound by. One that no policy or scope bound has no pin. */
export const pinOf = (pins: Pin[] | undefined, run: number, agent: string): Pin =>
  pins?.findLast((pin) => pin.run <= run) ?? { run, terms: [builtIn(agent)] };

export const grantedTo = (grants: PermissionGrant[] = [], run: number): string[] =>
  grants.filter((grant) => grant.run <= run && run <= (grant.last_run ?? run)).map(({ permission }) => permission);
