import { chunks, jsonBytes, MAX_VALUE_BYTES, Refusal, type In, type MemoryEntry, type Page } from '#contracts';
import { reachesPerson, reachesRun, statusOf, viewOf, type EntryRecord } from './entry.js';
import { fold, scores } from './keywords.js';
import type { Entries } from './rules.js';

const CURSOR = /^(\d+)_(\d+)_([0-9a-z]+)$/;

/** An entry's place among the results. As a cursor, it stays valid when entries before it come and go. */
interface Place {
  score: number;
  updated_at: number;
  id: string;
}

const compare = (a: Place, b: Place): number =>
  b.score - a.score || b.updated_at - a.updated_at || a.id.localeCompare(b.id, 'en');

/** A record never changes, so its text is folded once for as long as the record is cached. */
const folded = new WeakMap<EntryRecord, string>();

function foldedText(entry: EntryRecord): string {
  const text = folded.get(entry) ?? fold(entry.text);
  folded.set(entry, text);
  return text;
}

/** Those that match, the best first and then the newest. A blank query matches all. */
function ranked(entries: EntryRecord[], query: string): (Place & { entry: EntryRecord })[] {
  const all = query.trim() === '' ? entries.map(() => 1) : scores(query, entries.map(foldedText));
  return entries
    .map((entry, i) => ({ score: Math.round(1000 * (all[i] ?? 0)), updated_at: entry.updated_at, id: entry.id, entry }))
    .filter(({ score }) => score > 0)
    .sort(compare);
}

function placeOf(cursor: string): Place {
  const [, score, updated_at, id] = CURSOR.exec(cursor) ?? [];
  if (id === undefined) throw new Refusal('invalid_request', 'cursor is not one that a search gave');
  return { score: Number(score), updated_at: Number(updated_at), id };
}

/** What a run finds. It is journaled as one value, so it ends early rather than grow past a value's size. */
export function recall(entries: Entries, request: In<'recall'>, now: number): MemoryEntry[] {
  const inForce = [...entries.values()].filter(
    (entry) => reachesRun(entry, request) && statusOf(entry, now) === 'verified',
  );
  const found = ranked(inForce, request.query)
    .slice(0, request.limit)
    .map(({ entry }) => viewOf(entry, now));
  const [fitting = []] = chunks(found, (entry) => jsonBytes(entry) + ','.length, MAX_VALUE_BYTES - '[]'.length);
  return fitting;
}

/** What a person finds. */
export function search(entries: Entries, request: In<'searchMemory'>, now: number): Page<MemoryEntry> {
  const { by, q = '', status = 'verified', limit, cursor } = request;
  const after = cursor === undefined ? undefined : placeOf(cursor);
  const wanted = [...entries.values()].filter(
    (entry) => reachesPerson(entry, by) && (status === 'all' || statusOf(entry, now) === status),
  );
  const rest = ranked(wanted, q).filter((place) => !after || compare(after, place) < 0);
  const last = rest.length > limit ? rest[limit - 1] : undefined;
  return {
    items: rest.slice(0, limit).map(({ entry }) => viewOf(entry, now)),
    next_cursor: last ? `${last.score}_${last.updated_at}_${last.id}` : null,
  };
}
