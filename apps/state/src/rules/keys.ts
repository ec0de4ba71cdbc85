// Part of the stored format.
export const keys = {
  /** Each tenant's latest version. */
  policies: 'handbrain:{directory}:policies',
  /** A list of all of one tenant's versions. */
  versions: (tenant: string): string => `handbrain:{directory}:policy:${tenant}`,
  quotas: 'handbrain:{directory}:quotas',
  /** `name` is JSON, so no user's name can pass for another. */
  ledger: (tenant: string, ...name: unknown[]): string => `handbrain:{ledger:${tenant}}:quota:${JSON.stringify(name)}`,
};
