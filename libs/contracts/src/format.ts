/** The version of every stored record and of every message between services. */
export const FORMAT = 1;

/** A release reads its own format and older ones, and must not guess at a newer one. */
export function assertReadable(format: number, what: string): void {
  if (format > FORMAT) {
    throw new Error(`${what} has format ${format}, but this release reads up to ${FORMAT}. Upgrade Handbrain.`);
  }
}
