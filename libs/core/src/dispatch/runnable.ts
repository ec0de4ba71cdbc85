import { rootOf } from '#contracts';
import type { Dispatcher } from './dispatcher.js';
import { lineKey, type Turn } from './turn.js';

/**
 * The unclaimed turns that lack only a slot. Those of an agent that is offline are in no line and ask for no permit,
 * so for them it is worked out here what lines and rates would let through if a worker came.
 */
export function runnableAmong(turns: Turn[], { conditions, pacing }: Dispatcher): Turn[] {
  const holders = new Map<string, string>();
  const out = new Map<string, number>();
  const letThrough = (turn: Turn): void => {
    const root = rootOf(turn.turn_id);
    holders.set(lineKey(turn), root);
    out.set(root, (out.get(root) ?? 0) + 1);
  };
  const hasRoom = (turn: Turn): boolean => {
    const root = rootOf(turn.turn_id);
    return (holders.get(lineKey(turn)) ?? root) === root && (out.get(root) ?? 0) < turn.max_parallel;
  };

  // Only state knows what a bucket holds. One that has not been found empty is taken to be full.
  const spent = new Map<string, number>();
  const takePermit = (turn: Turn): boolean => {
    if (!conditions.needsPermit(turn)) return true;
    if (pacing.waitsForPermit(turn)) return false;
    const buckets = conditions.buckets(turn).map(({ name, limit }) => ({ key: turn.tenant + name, limit }));
    if (buckets.some(({ key, limit }) => (spent.get(key) ?? 0) >= limit)) return false;
    for (const { key } of buckets) spent.set(key, (spent.get(key) ?? 0) + 1);
    return true;
  };

  const runnable: Turn[] = [];
  const aside = turns.filter((turn) => turn.stage === 'aside' && conditions.lacksOnlyWorker(turn));
  for (const turn of turns) {
    if (turn.stage === 'aside' || turn.stage === 'held') continue;
    if (aside.length > 0) letThrough(turn);
    if (turn.stage === 'offered' || (turn.stage === 'paced' && takePermit(turn))) runnable.push(turn);
  }
  for (const turn of aside) {
    if (!hasRoom(turn) || !takePermit(turn)) continue;
    letThrough(turn);
    runnable.push(turn);
  }
  return runnable;
}
