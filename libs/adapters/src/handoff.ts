import type { Overflow } from '#contracts';
import type { Context, Handoff } from '#sdk';

const isOverflow = (item: unknown): item is Overflow =>
  hasField(item, 'ref') && hasField(item, 'more') && String(item.ref).startsWith('ctx-store://');

/** What runs outside the worker has no way to read a reference, so it is given the rest of each list too. */
export async function wholeHandoff({ handoff, artifacts }: Context): Promise<Handoff> {
  const whole = { ...handoff };
  for (const list of ['known_facts', 'pending_items', 'references'] as const) {
    const pieces = handoff[list].map(async (item) => (isOverflow(item) ? (await artifacts.get(item)).json() : [item]));
    whole[list] = (await Promise.all(pieces)).flat();
  }
  return whole;
}

export function hasField<Name extends string>(value: unknown, name: Name): value is Record<Name, unknown> {
  return typeof value === 'object' && value !== null && name in value;
}
