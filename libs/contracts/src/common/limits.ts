import { Refusal } from './refusal.js';

/** A task, result, step value or answer as JSON. Escaped once more, it still fits a default NATS message. */
export const MAX_VALUE_BYTES = 256 * 1024;
/** Far below where `JSON.stringify` runs out of stack. */
export const MAX_DEPTH = 256;
export const MAX_SESSION_STATE_BYTES = 64 * 1024;
/** Session ids, idempotency keys, and the names of steps, children, questions and timers. */
export const MAX_NAME_LENGTH = 256;
export const MAX_REASON_LENGTH = 8000;
export const MAX_SCHEMA_BYTES = 128 * 1024;
export const MAX_MESSAGE_BYTES = 32 * 1024;
/** What a step holds. It is kept in its task's record. */
export const MAX_HANDLE_BYTES = 4096;
export const MAX_COST = 1e12;
export const MAX_HISTORY = 1000;
/** A file that the command line reads whole. Twice the largest input, which leaves room for indentation. */
export const MAX_FILE_BYTES = 16 << 20;
/** Of a list of names, such as a team's members or a child's dependencies. */
export const MAX_NAMES = 10_000;
/** All that one worker declares, which travels as one message. */
export const MAX_DECLARED_BYTES = 768 * 1024;
/** In one tenant. Every runtime holds them all. An agent counts once for each version and environment. */
export const MAX_AGENTS = 5000;
export const MAX_TEAMS = 1000;
/** Journal entries in one round of a task. */
export const MAX_STEPS = 100_000;
/** A task's open questions, sleeps, receives and handles. Each commit writes them all. */
export const MAX_WAITS = 10_000;

/** Agents, capabilities, teams, environments and versions. */
export const IDENTIFIER = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.+-]{0,63}$/u;
export const IDENTIFIER_RULE = 'must be 1 to 64 letters, digits or "_.+-", and start with a letter or digit';

export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value ?? null));
}

export function isDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeper(inner, levels - 1));
}

export const tooDeep = (what: string): Refusal =>
  new Refusal('too_large', `${what} is nested more than ${MAX_DEPTH} levels deep`);

export function assertFits(value: unknown, what: string, limit: number = MAX_VALUE_BYTES): void {
  if (isDeeper(value, MAX_DEPTH)) throw tooDeep(what);
  const bytes = jsonBytes(value);
  if (bytes > limit) throw new Refusal('too_large', `${what} is ${bytes} bytes as JSON, and the limit is ${limit}`);
}

/** Splits items, in order, into runs of at most `limit` in size. An item that is larger goes alone. */
export function* chunks<T>(items: Iterable<T>, sizeOf: (item: T) => number, limit: number): Generator<T[], undefined> {
  let chunk: T[] = [];
  let total = 0;
  for (const item of items) {
    const size = sizeOf(item);
    if (chunk.length > 0 && total + size > limit) {
      yield chunk;
      chunk = [];
      total = 0;
    }
    chunk.push(item);
    total += size;
  }
  if (chunk.length > 0) yield chunk;
}
