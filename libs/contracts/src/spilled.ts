/** A value of which some parts are stored as artifacts. */
export interface Spilled {
  /** The paths, such as `result`, at which a `ctx-store://` reference stands in for the value. */
  spilled?: string[];
}

/** The paths of a value as seen from a whole that holds it at `place`. */
export const spilledUnder = (place: string, { spilled = [] }: Spilled): string[] =>
  spilled.map((path) => `${place}/${path}`);

/** Leaves the field out where it would be empty. */
export const spilledAt = (paths: string[]): Spilled => (paths.length > 0 ? { spilled: paths } : {});

/** Puts the values back in place of their references, in the object given. */
export async function unspill(whole: Spilled, read: (ref: string) => Promise<unknown>): Promise<void> {
  for (const path of whole.spilled ?? []) {
    const keys = path.split('/');
    const last = keys.pop() as string;
    const holder = keys.reduce((outer, key) => Reflect.get(outer, key) as object, whole as object);
    Reflect.set(holder, last, await read(Reflect.get(holder, last) as string));
  }
  delete whole.spilled;
}
