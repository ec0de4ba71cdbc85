import type { Delivery, PushProgress } from '#contracts';

const [FIRST_RETRY, LONGEST_RETRY] = [1000, 600_000];

/** How many webhooks one gateway calls at once: in all, for one user, and for one user at one origin. */
export const AT_ONCE = { all: 256, user: 128, origin: 32 };
const SHORTEST_DEFERRAL = 100;

/** `chance` is from 0 to 1, and keeps those that failed together from coming back together. */
const spread = (millis: number, chance: number): number => Math.round(millis * (1 + chance / 2));

/** When to try again after a failure. Nothing if it is time to give up. */
export function retryAfter(
  { told, failing }: PushProgress,
  { now, patience, chance }: { now: number; patience: number; chance: number },
): { progress: PushProgress; wait: number } | undefined {
  const { tries = 0, since = now } = failing ?? {};
  const left = since + patience - now;
  if (left <= 0) return undefined;
  const wait = Math.min(left, spread(Math.min(FIRST_RETRY * 2 ** tries, LONGEST_RETRY), chance));
  return { progress: { told, failing: { tries: tries + 1, since } }, wait };
}

export interface Call {
  user: string;
  origin: string;
  since: number;
}

export const callOf = ({ by, config }: Pick<Delivery, 'by' | 'config'>, now: number): Call => ({
  user: `${by.tenant} ${by.user}`,
  origin: new URL(config.url).origin,
  since: now,
});

/** How long a call must stand back, if others fill its share. The slower they are, the longer. Oldest first. */
export function deferralOf(call: Call, underWay: Call[], chance: number): number | undefined {
  const ofUser = underWay.filter(({ user }) => user === call.user);
  const ofOrigin = ofUser.filter(({ origin }) => origin === call.origin);
  const [oldest] = ofOrigin.length >= AT_ONCE.origin ? ofOrigin : ofUser.length >= AT_ONCE.user ? ofUser : [];
  return oldest && spread(Math.max(SHORTEST_DEFERRAL, call.since - oldest.since), chance);
}
