import type { Identity } from '#contracts';

// Part of the stored format. The keys share a hash tag, so that a token and its indexes change together.

export const tokenKeys = {
  /** Each token's record by its id. */
  records: 'handbrain:{tokens}:records',
  /** `time token_id` of one tenant's tokens, or of all. */
  listed: (tenant?: string): string => `handbrain:{tokens}:${tenant === undefined ? 'all' : `of:${tenant}`}`,
  /** The ids of those that expire, scored by when. */
  expiring: 'handbrain:{tokens}:expiring',
  /** A sign-in code's `maker`, and once it is used its `taker`. */
  code: (hash: string): string => `handbrain:{tokens}:code:${hash}`,
  /** How many codes a user has made this hour. */
  codesMade: ({ tenant, user }: Identity): string => `handbrain:{tokens}:codes:${tenant}:${JSON.stringify(user)}`,
};
