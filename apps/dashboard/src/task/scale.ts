// One long wait would squeeze all else on a timeline to nothing, so it is folded.

const SHORTEST_FOLD_MILLIS = 10_000;
const MOST_FOLDS = 3;
/** A fold is drawn at least this long, or the instant before a long run would look longer than the run. */
const LEAST_DRAWN_MILLIS = 1000;

interface Fold {
  from: number;
  to: number;
}

export interface Scale {
  /** The time from the first instant to the last. */
  millis: number;
  /** Where an instant lies, from 0 to 1. */
  at: (instant: number) => number;
  folds: Fold[];
}

/** Folds the spans between instants that are each over twice as long as all that is not folded. */
export function scaleOf(instants: number[]): Scale {
  const sorted = Float64Array.from(instants).sort();
  const start = sorted[0] ?? 0;
  const millis = (sorted.at(-1) ?? 0) - start;
  const lengthOf = ({ from, to }: Fold): number => to - from;
  const rest = (folds: Fold[]): number => folds.reduce((left, fold) => left - lengthOf(fold), millis);

  const folds = Array.from(sorted, (to, index) => ({ from: sorted[index - 1] ?? to, to }))
    .filter((span) => lengthOf(span) >= SHORTEST_FOLD_MILLIS)
    .sort((a, b) => lengthOf(b) - lengthOf(a))
    .slice(0, MOST_FOLDS);
  while (folds.some((fold) => lengthOf(fold) <= 2 * rest(folds))) folds.pop();

  const folded = Math.max(LEAST_DRAWN_MILLIS, rest(folds) / 3);
  const width = rest(folds) + folds.length * folded || 1;
  const saved = (fold: Fold, instant: number): number =>
    (lengthOf(fold) - folded) * Math.min(1, Math.max(0, (instant - fold.from) / lengthOf(fold)));
  return {
    millis,
    folds,
    at: (instant) => folds.reduce((x, fold) => x - saved(fold, instant), instant - start) / width,
  };
}
