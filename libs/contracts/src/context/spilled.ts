import { Refusal } from '../common/refusal.js';

/** A value of which some parts are stored as artifacts. */
export interface Spilled {
  /** The paths, such as `result` or `sources/12`, at which a reference or an `Overflow` stands in. */
  spilled?: string[];
}

/** Stands in a list for its other items, of which there are `more`. */
export interface Overflow {
  ref: string;
  more: number;
}

/** The paths of a value as seen from a whole that holds it at `place`. */
export const spilledUnder = (place: string, { spilled = [] }: Spilled): string[] =>
  spilled.map((path) => `${place}/${path}`);

/** The paths at or below one field. */
export const spilledIn = ({ spilled = [] }: Spilled, field: string): string[] =>
  spilled.filter((path) => path === field || path.startsWith(`${field}/`));

/** Leaves the field out where it would be empty. */
export const spilledAt = (paths: string[]): Spilled => (paths.length > 0 ? { spilled: paths } : {});

/** Joins one list of several values, and gives the places in it that are spilled. */
export function joinLists<Field extends string>(
  field: Field,
  values: (Spilled & Partial<Record<Field, unknown[]>>)[],
): { items: unknown[]; places: number[] } {
  let length = 0;
  const places = values.flatMap((value) => {
    const start = length;
    length += value[field]?.length ?? 0;
    const own = value.spilled?.filter((path) => path.startsWith(`${field}/`)) ?? [];
    return own.map((path) => start + Number(path.slice(field.length + 1)));
  });
  return { items: values.flatMap((value) => value[field] ?? []), places };
}

/** The part of a value at a path of its own fields. */
export const partAt = (value: unknown, path: string[]): unknown =>
  path.reduce(
    (outer, key) =>
      typeof outer === 'object' && outer && Object.hasOwn(outer, key)
        ? (Reflect.get(outer, key) as unknown)
        : undefined,
    value,
  );

/** Names a part of a value that is spilled. */
export const refToPart = (ref: string, path: string[]): string => [ref, ...path.map(encodeURIComponent)].join('#');

async function readPart(stub: string, read: (ref: string) => Promise<unknown>): Promise<unknown> {
  const [ref = '', ...path] = stub.split('#').map(decodeURIComponent);
  const part = partAt(await read(ref), path);
  if (part === undefined) throw new Refusal('invalid_request', `The value at ${ref} has no "${path.join('.')}"`);
  return part;
}

/** Puts the values back in place of their references, in the object given. */
export async function unspill(whole: Spilled, read: (ref: string) => Promise<unknown>): Promise<void> {
  // All are found first, as a list that grows moves its later items.
  const places = (whole.spilled ?? []).map((path) => {
    const keys = path.split('/');
    const key = keys.pop() as string;
    const holder = keys.reduce<object>((outer, inner) => Reflect.get(outer, inner) as object, whole);
    return { holder, key, stub: Reflect.get(holder, key) as string | Overflow };
  });
  for (const { holder, key, stub } of places) {
    if (typeof stub === 'string') {
      Reflect.set(holder, key, await readPart(stub, read));
    } else {
      const [list, more] = [holder as unknown[], (await read(stub.ref)) as unknown[]];
      const [, ...later] = list.splice(list.indexOf(stub));
      for (const item of [...more, ...later]) list.push(item);
    }
  }
  delete whole.spilled;
}
