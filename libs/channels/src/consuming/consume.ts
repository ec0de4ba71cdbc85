import type { ConsumeOptions, Message } from '../api.js';
import type { ChannelClass } from '../channel-class.js';
import { ChannelError, messageOf } from '../error.js';
import { keyOf, tokenIn } from '../keys.js';
import { checkFunction, checkOptions, countIn, endOf, millisIn, nameIn } from '../options.js';
import { dataIn } from '../payload.js';
import { isLossy } from '../settings.js';
import { Slots } from '../slots.js';
import { traceIn } from '../trace.js';
import type { Work } from './driver.js';
import { Member } from './member.js';

export const WINDOW = 256;
const LONGEST_BACKOFF = 30_000;
const DAY = 86_400_000;

/** Turns a caller's options and handler into a member that has yet to start. */
export function memberFor<Data>(
  of: ChannelClass,
  options: ConsumeOptions,
  handler: (message: Message<Data>) => unknown,
  onError: (error: unknown) => void,
  onFault: (error: unknown) => void,
): Member {
  checkOptions('consume', options, ['group', 'concurrency', 'max_attempts', 'backoff', 'lease']);
  checkFunction('The handler', handler);
  const lossy = isLossy(of.settings);
  if (lossy && (options.max_attempts ?? options.backoff) !== undefined) {
    throw new ChannelError('invalid_option', 'max_attempts and backoff do not apply: at_most_once never retries');
  }
  const group = nameIn('group', options.group);
  const concurrency = countIn('concurrency', options.concurrency ?? 64, 10_000);
  const attempts = lossy ? 1 : countIn('max_attempts', options.max_attempts ?? 5, Number.MAX_SAFE_INTEGER);
  const backoff = millisIn('backoff', options.backoff ?? '200ms', 1, DAY);
  const lease = millisIn('lease', options.lease ?? '5s', 200, DAY);

  const work: Work = {
    slots: new Slots(concurrency),
    window: Math.max(WINDOW, concurrency),
    handle: ({ subject, data, header }, { attempt, epoch, suspendUntil }) =>
      handler({
        key: keyOf(tokenIn(subject)),
        data: dataIn(data) as Data,
        ...traceIn(header),
        attempt,
        epoch,
        suspend: (duration) => suspendUntil(endOf(duration)),
      }),
    retryIn: (_, failures) =>
      failures < attempts ? Math.min(backoff * 2 ** (failures - 1), Math.max(backoff, LONGEST_BACKOFF)) : undefined,
    onGivenUp: ({ subject }, cause) => {
      const which = `A message of the key ${JSON.stringify(keyOf(tokenIn(subject)))}`;
      const fate = lossy ? 'was dropped by' : 'became a dead letter of';
      onError(new Error(`${which} ${fate} the group ${group}: ${messageOf(cause)}`, { cause }));
    },
    onError: onFault,
  };
  return new Member(of, group, lease, work);
}
