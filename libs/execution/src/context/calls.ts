import { hash } from 'node:crypto';
import { Refusal, type Call } from '#contracts';
import { assertText } from '../values.js';

// What the parts of `ctx` share.

export const digest = (value: unknown): string => hash('sha256', JSON.stringify(value)).slice(0, 24);

/** Runs a call at once. A failure counts only if the handler awaits it, which it may do much later. */
export function begin<T>(call: () => Promise<unknown>): Promise<T> {
  const promise = (async () => (await call()) as T)();
  promise.catch(() => undefined);
  return promise;
}

export function named<T>(name: unknown, what: string, call: () => Promise<unknown>): Promise<T> {
  return begin(() => {
    assertText(name, what);
    return call();
  });
}

/** A value in place of the options, or a misspelt option, would otherwise be ignored: a cost, say, or a timeout. */
export function optionsOf<T extends object>(
  given: T | undefined,
  known: (keyof T & string)[],
  what: string,
): Partial<T> {
  const isObject = given === undefined || typeof given === 'object';
  if (isObject && Object.keys(given ?? {}).every((key) => known.some((one) => one === key))) return { ...given };
  throw new Refusal('invalid_request', `${what} takes only these options: { ${known.join(', ')} }`);
}

export function assertWhole(value: unknown, what: string, most: number): void {
  if (Number.isInteger(value) && Number(value) >= 1 && Number(value) <= most) return;
  throw new Refusal('invalid_request', `${what} must be a whole number from 1 to ${most}`);
}

/** Gives a call without a name of its own an identity: its kind, what it is about, and how many like it came before. */
export type Numbering = <Kind extends Call['kind']>(
  kind: Kind,
  name: string,
) => { kind: Kind; name: string; nth: number };

export function numbering(): Numbering {
  const counts = new Map<string, number>();
  return (kind, name) => {
    const nth = counts.get(`${kind} ${name}`) ?? 0;
    counts.set(`${kind} ${name}`, nth + 1);
    return { kind, name, nth };
  };
}
