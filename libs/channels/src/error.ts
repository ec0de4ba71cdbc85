export type ChannelErrorCode =
  | 'channel_full'
  | 'closed'
  | 'group_in_use'
  | 'incompatible_class'
  | 'invalid_key'
  | 'invalid_message'
  | 'invalid_option'
  | 'not_found'
  | 'unavailable';

/** Only after `unavailable` may the call still have had its effect. */
export class ChannelError extends Error {
  override readonly name = 'ChannelError';

  constructor(
    readonly code: ChannelErrorCode,
    message: string,
    options?: { cause?: unknown },
  ) {
    super(message, options);
  }
}

export const isFull = (error: unknown): boolean => error instanceof ChannelError && error.code === 'channel_full';

/** Anything can be thrown, even what cannot be turned into text. */
export function messageOf(error: unknown): string {
  try {
    return String((error as { message?: unknown } | null)?.message ?? error);
  } catch {
    return 'An error with no message';
  }
}

/** For `catch`: keeps the NATS client's own errors from reaching a caller. */
export function unavailable(error: unknown): never {
  if (error instanceof ChannelError) throw error;
  throw new ChannelError('unavailable', `The broker cannot be used: ${messageOf(error)}`, { cause: error });
}
