import { stemOf, type Permissions, type Term } from './permissions.js';

/**
 * The patterns that lie within one of the outer ones. In sorted order, all that a stem covers follows it directly, so
 * long lists need no comparing of each with each.
 */
function within(patterns: string[], outer: string[]): Set<string> {
  const stems = [outer, patterns].flatMap((list, side) =>
    list.map((pattern) => ({ pattern, stem: stemOf(pattern), side })),
  );
  const found = new Set<string>();
  let cover: string | undefined;
  for (const { pattern, stem, side } of stems.sort((a, b) => Number(a.stem > b.stem) - Number(a.stem < b.stem))) {
    const isCovered = cover !== undefined && stem.startsWith(cover);
    if (side === 0 && !isCovered) cover = stem;
    if (side === 1 && isCovered) found.add(pattern);
  }
  return found;
}

function inside(patterns: string[], outer: string[]): string[] {
  const found = within(patterns, outer);
  return patterns.filter((pattern) => found.has(pattern));
}

/** What all of the terms allow, as users see it. */
export function intersectionOf(terms: Term[]): Omit<Permissions, 'granted'> {
  const [only] = terms;
  if (terms.length === 1 && only?.allow && !only.deny && !only.except) return { allow: only.allow, deny: [] };
  const [first = ['*'], ...others] = terms.flatMap(({ allow }) => (allow ? [allow] : []));
  const common = others.reduce(
    (ours, theirs) => [...new Set([...inside(ours, theirs), ...inside(theirs, ours)])],
    first,
  );
  const withheld = [...new Set(terms.flatMap(({ deny = [], except = [] }) => [...deny, ...except]))];
  if (withheld.length === 0) return { allow: common, deny: [] };
  const gone = within(common, withheld);
  const allow = common.filter((pattern) => !gone.has(pattern));
  return { allow, deny: inside(withheld, allow) };
}
