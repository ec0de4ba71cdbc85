import { figuresOf, isoTime, type Stats, type Tally } from '#contracts';

/** Takes the steps' tallies, oldest first. */
export function seriesOf(steps: Tally[], first: number, step_ms: number): Pick<Stats, 'points' | 'total'> {
  // What a step gave back of its reservation comes off the time that was charged for it.
  let refund = 0;
  const tallies = steps
    .toReversed()
    .map((tally) => {
      const cost = (tally.cost ?? 0) + refund;
      refund = Math.min(cost, 0);
      return { ...tally, cost: Math.max(cost, 0) };
    })
    .reverse();

  const total: Tally = {};
  for (const [field, amount] of tallies.flatMap((tally) => Object.entries(tally)))
    total[field] = field === 'backlog' ? Math.max(total[field] ?? 0, amount) : (total[field] ?? 0) + amount;
  return {
    points: tallies.map((tally, nth) => ({ at: isoTime(first + nth * step_ms), ...figuresOf(tally) })),
    total: figuresOf(total),
  };
}
