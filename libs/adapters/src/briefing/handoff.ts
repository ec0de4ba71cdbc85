import type { Overflow } from '#contracts';
import { isObject } from '#contracts/dto';
import type { Context, Handoff } from '#sdk';

const isOverflow = (item: unknown): item is Overflow =>
  isObject(item) && 'more' in item && String(item.ref).startsWith('ctx-store://');

/** What runs outside the worker has no way to read a reference, so it is given the rest of each list too. */
export async function wholeHandoff({ handoff, artifacts }: Context): Promise<Handoff> {
  const whole = { ...handoff };
  for (const list of ['known_facts', 'pending_items', 'references'] as const) {
    const pieces = handoff[list].map(async (item) => (isOverflow(item) ? (await artifacts.get(item)).json() : [item]));
    whole[list] = (await Promise.all(pieces)).flat();
  }
  return whole;
}
