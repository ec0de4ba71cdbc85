/** A failure that another try would only repeat. */
export class PermanentError extends Error {
  readonly retryable = false;
}
