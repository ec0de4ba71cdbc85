import { withoutSecrets, type RefusalCode } from '#contracts';

/** The mesh's own codes, `unreachable` for no answer, and `bad_response` for an answer that is not the mesh's. */
type ErrorCode = RefusalCode | 'unreachable' | 'bad_response';

/** A request that the mesh refused, or that did not get through. */
export class HandbrainError extends Error {
  override readonly name = 'HandbrainError';

  constructor(
    /** The HTTP status, or null if there was no response. */
    readonly status: number | null,
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(withoutSecrets(message), options);
  }
}
