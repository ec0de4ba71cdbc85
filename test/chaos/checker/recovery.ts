import type { Fault } from '../history.js';
import { groupBy, type Check, type View } from './view.js';

interface Recovery {
  fault: Fault;
  /** Infinity if something never went on. */
  millis: number;
  /** What took longest. */
  last: string;
}

/**
 * Work has resumed once every partition has completed the probe that it got as the fault began, and every run that the
 * fault lost has started again. The probes sent after the healing count too, as a part that comes back may disturb.
 */
function recoveries({ history }: View): Recovery[] {
  const ids = new Map(history.submissions.map(({ ref, task_id }) => [ref, task_id]));
  const told = new Map(history.told.map(({ task_id, at }) => [task_id, at]));
  const retries = history.tasks.flatMap(({ task_id, runs }) =>
    runs.flatMap(({ outcome, ended }, i) => {
      const cause = outcome === 'lost' ? history.faults.findLast(({ began }) => began <= (ended ?? 0)) : undefined;
      const next = runs[i + 1];
      return cause && next ? [{ cause, what: `run ${i + 2} of ${task_id}`, at: next.started }] : [];
    }),
  );
  return history.faults.map((fault) => {
    const from = fault.redundant ? fault.began : fault.healed;
    const probed = (refs: string[], since: number) =>
      refs.map((ref) => ({ last: ref, millis: (told.get(ids.get(ref) ?? '') ?? Infinity) - since }));
    const times = [
      ...probed(fault.probes[0], from),
      ...probed(fault.probes[1], fault.healed),
      ...retries.filter(({ cause }) => cause === fault).map(({ what, at }) => ({ last: what, millis: at - from })),
    ];
    return { fault, ...times.reduce((a, b) => (b.millis > a.millis ? b : a), { last: 'nothing', millis: 0 }) };
  });
}

export const resumesInTime: Check = function* (view) {
  for (const { fault, millis, last } of recoveries(view)) {
    const what = `${fault.kind} (${fault.target}) at ${new Date(fault.began).toISOString()}`;
    if (millis > 2 * view.setup.lease) yield ['slow to resume', `${what}: ${last} took ${millis} ms`];
  }
};

export function recoveryByKind(view: View): { kind: string; count: number; median: number; worst: number }[] {
  const kinds = [...groupBy(recoveries(view), ({ fault }) => fault.kind)].sort(([a], [b]) => a.localeCompare(b));
  return kinds.map(([kind, all]) => {
    const times = all.map(({ millis }) => millis).sort((a, b) => a - b);
    const middle = (round: (at: number) => number) => times[round((times.length - 1) / 2)] ?? NaN;
    return {
      kind,
      count: times.length,
      median: (middle(Math.floor) + middle(Math.ceil)) / 2,
      worst: Math.max(...times),
    };
  });
}
