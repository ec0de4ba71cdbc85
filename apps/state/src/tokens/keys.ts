// Part of the stored format. The keys share a hash tag, so that a token and its indexes change together.

export const tokenKeys = {
  /** Each token's record by its id. */
  records: 'handbrain:{tokens}:records',
  /** `time token_id` of one tenant's tokens, or of all. */
  listed: (tenant?: string): string => `handbrain:{tokens}:${tenant === undefined ? 'all' : `of:${tenant}`}`,
  /** The ids of those that expire, scored by when. */
  expiring: 'handbrain:{tokens}:expiring',
};
