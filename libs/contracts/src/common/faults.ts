import { closest } from 'fastest-levenshtein';
import { Refusal } from './refusal.js';
import { withoutSecrets } from './secrets.js';

/** The keys and indexes that lead to a value. */
export type Path = (string | number)[];

/** What is wrong at a path. The message names the path's last key, and no more of it. */
export interface Fault {
  path: Path;
  message: string;
}

/** Nobody reads more at once, and finding the nearest name for each has a cost. */
export const MAX_FAULTS = 10;
const MAX_QUOTED = 80;

export function pathText(path: Path): string {
  return path.map((step, nth) => (typeof step === 'number' ? `[${step}]` : nth > 0 ? `.${step}` : step)).join('');
}

const lastKeyAt = (path: Path): number => path.findLastIndex((step) => typeof step === 'string');

export const lastKey = (path: Path): string => String(path[lastKeyAt(path)] ?? '');

/** `team.plan[1]: name must be given` */
export function faultText({ path, message }: Fault): string {
  const holder = pathText(path.slice(0, Math.max(lastKeyAt(path), 0)));
  return holder ? `${holder}: ${message}` : message;
}

export function refuseFaults(faults: Fault[], what: string): void {
  if (faults.length === 0) return;
  throw new Refusal('invalid_request', `${what}: ${faults.slice(0, MAX_FAULTS).map(faultText).join('; ')}`);
}

/** A user's value in a message: cut short, and with the characters that cannot be seen spelled out. */
export function quoted(value: unknown): string {
  const json = JSON.stringify(value) as string | undefined;
  const text = json === undefined ? 'nothing' : withoutSecrets(json);
  return (text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}…` : text).replace(
    /(?! )[\p{Z}\p{Cf}]/gu,
    (unseen) => `\\u${unseen.codePointAt(0)?.toString(16).padStart(4, '0') ?? ''}`,
  );
}

/** A word without what people vary in it, so that `maxRuns` is as near to `max_runs` as can be. */
export const bare = (word: string): string =>
  word
    .slice(0, MAX_QUOTED)
    .toLowerCase()
    .replace(/[\s_-]/g, '');

export function nearest(word: string, known: readonly string[]): string | undefined {
  const words = known.map(bare);
  return known[words.indexOf(closest(bare(word), words))];
}

/** To follow a word that is none of the known ones. */
export function nearestHint(word: string, known: readonly string[]): string {
  const found = nearest(word, known);
  return found === undefined ? '' : ` (the nearest is ${quoted(found)})`;
}
