import { chunks } from '#contracts';
import { isChunkKey } from '../artifacts/chunk-store.js';

/** One line of a backup: a write in Redis's words, or `CHUNK` with an artifact's key and its bytes in base64. */
export type Entry = [verb: string, key: string, ...words: string[]];

/** Part of the backup's format: how many words each verb takes, and whether it takes them more than once. */
const VERBS = new Map([
  ['HSET', { words: 2, repeats: true }],
  ['ZADD', { words: 2, repeats: true }],
  ['SADD', { words: 1, repeats: true }],
  ['RPUSH', { words: 1, repeats: true }],
  ['HDEL', { words: 1, repeats: true }],
  ['ZREM', { words: 1, repeats: true }],
  ['SREM', { words: 1, repeats: true }],
  ['SET', { words: 1, repeats: false }],
  ['PEXPIRE', { words: 1, repeats: false }],
  ['DEL', { words: 0, repeats: false }],
  ['CHUNK', { words: 1, repeats: false }],
]);

const LINE_CHARACTERS = 1 << 20;

/** What holds only for the processes and servers of the moment. Every other key is kept, so a new kind is too. */
const PASSING = [
  // The file's first line stands for the mesh's record.
  /^handbrain:(mesh|runtimes|restore|mark:\d+)$/,
  /^handbrain:\{\d+\}:(lease|staged|backup|sweeping:.*)$/,
  /^handbrain:\{[^}]*\}:journal$/,
  // Workers register again.
  /^handbrain:\{directory\}:(workers|reports)$/,
  // A link that has been used since must not sign in again.
  /^handbrain:\{tokens\}:codes?:/,
];

export const isKept = (key: string): boolean => !PASSING.some((kind) => kind.test(key));

/** Nothing passes that could touch another's keys in Redis, or a file outside the store of artifacts. */
export function isEntry(line: unknown): line is Entry {
  if (!Array.isArray(line) || !line.every((word) => typeof word === 'string')) return false;
  const [[name = '', key = ''], count] = [line, line.length - 2];
  const verb = VERBS.get(name);
  if (!verb || !(verb.repeats ? count > 0 && count % verb.words === 0 : count === verb.words)) return false;
  return name === 'CHUNK' ? isChunkKey(key) : key.startsWith('handbrain:');
}

export const sizeOf = (words: string[]): number => words.reduce((sum, word) => sum + word.length + 3, 0);

/** The same writes, in lines of a bounded length. */
export function shortened(entry: Entry): Entry[] {
  const [name, key, ...words] = entry;
  const verb = VERBS.get(name);
  if (!verb?.repeats || sizeOf(words) <= LINE_CHARACTERS) return [entry];
  const groups = chunks(words, () => 1, verb.words);
  return [...chunks(groups, sizeOf, LINE_CHARACTERS)].map((some) => [name, key, ...some.flat()]);
}
