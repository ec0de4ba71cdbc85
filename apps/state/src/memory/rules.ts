import { FORMAT, isoTime, parseDuration, Refusal } from '#contracts';
import type { Bearer, MemoryAddition, MemoryFiling, MemoryMove, MemoryRevision, MemorySource } from '#contracts';
import { reachesPerson, reachesRun, statusOf } from './entry.js';
import type { Audience, Backing, EntryRecord } from './entry.js';

// The rules are pure: the time, and the id for a new entry, come in as arguments.

export const MAX_ENTRIES = 1000;
export const MAX_OWN_ENTRIES = 100;
const MAX_BACKINGS = 10;
const DEFAULT_LIFE = '90d';
/** Long enough for a person to miss an entry, and to renew it. */
const KEPT_AFTER_EXPIRY = parseDuration('30d');

/** One team's entries, by id. */
export type Entries = ReadonlyMap<string, EntryRecord>;

export interface Change {
  entry: EntryRecord;
  revision: MemoryRevision;
  /** The entry that made room for it. */
  evicted?: string;
}

/** A text that has just been verified. */
interface Statement {
  text: string;
  audience: Audience;
  backing: Backing;
  at: number;
  expires_at: number;
}

type Note = Pick<MemoryRevision, 'event' | 'by'> & { at: number; reason?: string };

/** What a filing changes, if anything. */
export function decideFiling(entries: Entries, filing: MemoryFiling, newId: string): Change | undefined {
  const { at, text, scope = 'team', proposal_id, task_id, agent_id, version, confidence, accepted_by } = filing;
  const source: MemorySource = { kind: 'result', task_id, agent_id, version, confidence, accepted_by };
  if (filing.event === 'withdrawn') return withdraw(entries, { proposal_id, source }, at);

  const target = replacedBy(entries, filing);
  const statement: Statement = {
    text,
    audience: target ?? {
      scope,
      user: scope === 'team' ? null : filing.user,
      session_id: scope === 'session' ? filing.session_id : null,
    },
    backing: { proposal_id, source },
    at,
    expires_at: expiry(at, filing.expires_in),
  };
  const twins = twinsOf(entries, statement);
  // An agent cannot bring back what a person has struck out by saying it again.
  const struck = twins.some(({ standing }) => standing === 'demoted' || standing === 'retired');
  const twin = twins.find(({ standing }) => standing === 'verified' || standing === 'withdrawn');
  if (struck && !twin) return undefined;
  if (target && target !== twin && target.standing !== 'retired') return update(target, statement);
  return twin ? refresh(twin, statement) : add(entries, statement, newId);
}

export function decideMove(entries: Entries, move: MemoryMove, by: Bearer, at: number, newId: string): Change {
  const backing: Backing = { proposal_id: null, source: { kind: 'person', user: by.user } };
  if (move.type === 'add') {
    const expires_at = expiry(at, move.expires_in);
    const statement: Statement = { text: move.text, audience: audienceOf(move, by), backing, at, expires_at };
    const twin = twinsOf(entries, statement).find(({ standing }) => standing !== 'retired');
    return twin ? refresh(twin, statement) : add(entries, statement, newId);
  }

  const entry = entryFor(entries, move.id, by);
  if (entry.standing === 'retired') throw new Refusal('forbidden_move', `Entry ${entry.id} is retired, which is final`);
  if (move.type === 'update') {
    const { text = entry.text, expires_in, reason } = move;
    const expires_at = expires_in === undefined && entry.expires_at > at ? entry.expires_at : expiry(at, expires_in);
    return update(entry, { text, audience: entry, backing, at, expires_at }, reason);
  }
  const event = move.type === 'demote' ? 'demoted' : 'retired';
  return revise(entry, { standing: event, backings: [] }, { event, by: backing.source, at, reason: move.reason });
}

/** Another user's entry is refused as one that does not exist. */
export function entryFor(entries: Entries, id: string, by: Bearer): EntryRecord {
  const entry = entries.get(id);
  if (entry && reachesPerson(entry, by)) return entry;
  throw new Refusal('not_found', `There is no entry ${JSON.stringify(id)} in this team's memory`);
}

/** The ids of the entries to delete. */
export function overdue(entries: Entries, now: number): string[] {
  return [...entries.values()].filter(({ expires_at }) => expires_at + KEPT_AFTER_EXPIRY <= now).map(({ id }) => id);
}

function expiry(from: number, expires_in: string = DEFAULT_LIFE): number {
  const life = parseDuration(expires_in);
  if (life === 0) throw new Refusal('invalid_request', 'expires_in must be a duration above zero');
  return from + life;
}

function audienceOf({ scope = 'team', user, session_id }: MemoryAddition, by: Bearer): Audience {
  if (user !== undefined && scope === 'team')
    throw new Refusal('invalid_request', 'user takes the scope "user" or "session"');
  if ((session_id !== undefined) !== (scope === 'session'))
    throw new Refusal('invalid_request', 'session_id and the scope "session" must be given together');
  const audience = { scope, user: scope === 'team' ? null : (user ?? by.user), session_id: session_id ?? null };
  if (reachesPerson(audience, by)) return audience;
  throw new Refusal('forbidden', 'Only an administrator may add an entry for another user');
}

/** The new text takes this entry's audience, even if it is retired. So a text meant for another may not go there. */
function replacedBy(entries: Entries, filing: MemoryFiling): EntryRecord | undefined {
  const { replaces, scope = 'team' } = filing;
  const entry = replaces === undefined ? undefined : entries.get(replaces);
  if (!entry || !reachesRun(entry, filing)) return undefined;
  return scope === 'team' || scope === entry.scope ? entry : undefined;
}

function twinsOf(entries: Entries, { text, audience }: Statement): EntryRecord[] {
  return [...entries.values()].filter(
    (entry) =>
      entry.user === audience.user && entry.session_id === audience.session_id && entry.text.trim() === text.trim(),
  );
}

function add(entries: Entries, { text, audience, backing, at, expires_at }: Statement, id: string): Change {
  const { scope, user, session_id } = audience;
  const { source } = backing;
  if (source.kind === 'person' && user !== null) assertRoomFor(user, entries, at);
  return {
    entry: {
      format: FORMAT,
      id,
      text,
      scope,
      user,
      session_id,
      standing: 'verified',
      version: 1,
      source,
      backings: [backing],
      created_at: at,
      updated_at: at,
      expires_at,
    },
    revision: { version: 1, event: 'added', at: isoTime(at), by: source, reason: null, text },
    evicted: entries.size >= MAX_ENTRIES ? leastMissed(entries, at) : undefined,
  };
}

/** Others cannot see such entries, and so could not make room for their own. */
function assertRoomFor(user: string, entries: Entries, now: number): void {
  const own = [...entries.values()].filter(
    (entry) => entry.user === user && entry.source.kind === 'person' && statusOf(entry, now) === 'verified',
  );
  if (own.length >= MAX_OWN_ENTRIES)
    throw new Refusal(
      'forbidden_move',
      `This user has ${MAX_OWN_ENTRIES} entries of their own in the team's memory. Retire one.`,
    );
}

function leastMissed(entries: Entries, now: number): string {
  const rank = (entry: EntryRecord): number =>
    ['expired', 'retired', 'demoted', 'verified'].indexOf(statusOf(entry, now));
  const [first] = [...entries.values()]
    .filter((entry) => entry.source.kind === 'result' || statusOf(entry, now) !== 'verified')
    .sort((a, b) => rank(a) - rank(b) || a.updated_at - b.updated_at);
  if (first) return first.id;
  throw new Refusal('forbidden_move', `The team's memory is full with ${MAX_ENTRIES} entries from people. Retire one.`);
}

function update(entry: EntryRecord, { text, backing, at, expires_at }: Statement, reason?: string): Change {
  const note: Note = { event: 'updated', by: backing.source, at, reason };
  return revise(entry, { text, standing: 'verified', backings: [backing], expires_at }, note);
}

function refresh(entry: EntryRecord, { backing, at, expires_at }: Statement): Change {
  const joins = backing.source.kind === 'result' && statusOf(entry, at) === 'verified';
  const backings = joins ? [...entry.backings, backing].slice(0, MAX_BACKINGS) : [backing];
  const fields = { standing: 'verified', backings, expires_at: Math.max(entry.expires_at, expires_at) } as const;
  return revise(entry, fields, { event: 'refreshed', by: backing.source, at });
}

function withdraw(entries: Entries, { proposal_id, source }: Backing, at: number): Change | undefined {
  const isIt = (backing: Backing): boolean => backing.proposal_id === proposal_id;
  const entry = [...entries.values()].find(({ backings }) => backings.some(isIt));
  if (!entry) return undefined;
  const backings = entry.backings.filter((backing) => !isIt(backing));
  const note: Note = { event: 'withdrawn', by: source, at, reason: 'The result was sent back for rework' };
  return revise(entry, { backings, standing: backings.length > 0 ? entry.standing : 'withdrawn' }, note);
}

function revise(before: EntryRecord, fields: Partial<EntryRecord>, { event, by, at, reason }: Note): Change {
  const version = before.version + 1;
  const source = fields.backings?.[0]?.source ?? before.source;
  const entry = { ...before, ...fields, version, source, updated_at: Math.max(at, before.updated_at) };
  const text = entry.text === before.text ? null : entry.text;
  return { entry, revision: { version, event, at: isoTime(at), by, reason: reason ?? null, text } };
}
