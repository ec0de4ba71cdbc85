import { inspect } from 'node:util';
import { assertFits, MAX_NAME_LENGTH, MAX_SPILLED_BYTES, Refusal, withoutSecrets, type Failure } from '#contracts';
import { SchemaViolation } from './schemas.js';

const MAX_MESSAGE_LENGTH = 2000;

/** A copy that is what storage will give back, and that the handler can no longer change. */
export function asJson<T>(value: T, what: string, limit?: number): T {
  let text: string | undefined;
  try {
    text = JSON.stringify(value);
  } catch (error) {
    throw new Refusal('invalid_request', `${what} cannot be stored as JSON: ${(error as Error).message}`);
  }
  const copy = (text ? JSON.parse(text) : undefined) as T;
  assertFits(copy, what, limit);
  return copy;
}

/** For what can be spilled. */
export const asLargeJson = <T>(value: T, what: string): T => asJson(value, what, MAX_SPILLED_BYTES);

export function assertText(value: unknown, what: string, max: number = MAX_NAME_LENGTH): asserts value is string {
  if (typeof value !== 'string' || value === '' || value.length > max) {
    throw new Refusal('invalid_request', `${what} must be text of 1 to ${max} characters`);
  }
}

/** The one place where whatever was thrown becomes data. A misuse of `ctx` would only happen again on a retry. */
export function toFailure(thrown: unknown): Failure {
  const { name, message, code, retryable } = Object(thrown) as Record<string, unknown>;
  const text = [message, thrown].find((candidate) => typeof candidate === 'string' && candidate !== '') as
    string | undefined;
  return {
    name: typeof name === 'string' ? withoutSecrets(name).slice(0, MAX_NAME_LENGTH) : 'Error',
    message: withoutSecrets(text ?? inspect(thrown)).slice(0, MAX_MESSAGE_LENGTH),
    code: typeof code === 'string' ? withoutSecrets(code).slice(0, MAX_NAME_LENGTH) : undefined,
    retryable: retryable === false || (thrown instanceof Refusal && !isOutage(thrown)) ? false : undefined,
    violated: thrown instanceof SchemaViolation && thrown.what !== 'answer' ? thrown.what : undefined,
  };
}

const isOutage = ({ temporary, code }: Refusal): boolean => temporary || code === 'internal';

export function toError({ message, ...rest }: Failure): Error {
  return Object.assign(new Error(message), rest);
}
