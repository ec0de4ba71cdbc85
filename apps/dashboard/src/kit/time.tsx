import { useSyncExternalStore, type ReactNode } from 'react';
import { formatAge } from '../format.js';
import { Store, useStore } from '../store.js';

const clock = new Store(Date.now());
setInterval(() => clock.set(Date.now()), 1000);

/** Renders again each second. */
export const useNow = (): number => useStore(clock);

const exact = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' });

function relative(ago: number): string {
  if (Math.abs(ago) < 2000) return 'just now';
  return ago > 0 ? `${formatAge(ago)} ago` : `in ${formatAge(-ago)}`;
}

/** `5m ago` or `in 2h`, and the exact time on hover. With `bare`, `5m`. */
export function Time({ at, bare }: { at: string; bare?: boolean }): ReactNode {
  const millis = Date.parse(at);
  const words = useSyncExternalStore(clock.subscribe, () => (bare ? formatAge : relative)(clock.get() - millis));
  return (
    <time dateTime={at} title={exact.format(millis)}>
      {words}
    </time>
  );
}

const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const day = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

/** `14:03:22`, after the date unless that is today. For lists in which the order matters more than the age. */
export function Clock({ at }: { at: string }): ReactNode {
  const date = new Date(at);
  const today = useSyncExternalStore(clock.subscribe, () => new Date(clock.get()).toDateString());
  return (
    <time dateTime={at} title={exact.format(date)}>
      {date.toDateString() !== today && `${day.format(date)}, `}
      {timeOfDay.format(date)}
    </time>
  );
}
