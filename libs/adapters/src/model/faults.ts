import { APICallError } from '@ai-sdk/provider';
import { partAt } from '#contracts';
import { retryAfter } from '../outside/failures.js';

/** What a failed call means. */
export interface Fault {
  cause: string;
  /** `wait` for the provider to have room, `retry` as after any failed run, or `fail`, as it would happen again. */
  remedy: 'wait' | 'retry' | 'fail';
  /** How many milliseconds the provider asks for. */
  after?: number;
  /** The model never began, so nothing is billed. */
  free: boolean;
}

const BUSY = [429, 503, 529];
const BUSY_IN_STREAM = /overloaded|rate_limit|^(429|503|529)$/;
const UNREACHED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/;

const textAt = (value: unknown, ...path: string[]): string => {
  const part = partAt(value, path);
  return typeof part === 'string' || typeof part === 'number' ? String(part) : '';
};

export function faultOf(error: unknown): Fault {
  if (APICallError.isInstance(error) && (error.statusCode ?? 0) >= 300) return refusalOf(error);
  const causes = [error];
  for (const one of causes) if (causes.length < 10 && partAt(one, ['cause'])) causes.push(partAt(one, ['cause']));
  // The library wraps what `fetch` has already put into words.
  const told = causes.find((one) => !APICallError.isInstance(one)) ?? error;
  const busy = ['type', 'code'].some((key) => BUSY_IN_STREAM.test(textAt(told, key)));
  return {
    cause: (Object(told) as Partial<Error>).message ?? JSON.stringify(told),
    remedy: busy ? 'wait' : partAt(told, ['retryable']) === false ? 'fail' : 'retry',
    free: causes.some((one) => UNREACHED.test(textAt(one, 'code'))),
  };
}

function refusalOf({ statusCode: status = 0, message, data, responseBody = '', responseHeaders }: APICallError): Fault {
  const cause = `HTTP ${status}: ${(data ? message : responseBody.trim().replace(/\s+/g, ' ')) || message}`;
  // OpenAI answers 429 also when the account has no money left.
  const isBroke = ['type', 'code'].some((key) => textAt(data, 'error', key) === 'insufficient_quota');
  if (BUSY.includes(status) && !isBroke)
    return { cause, remedy: 'wait', after: retryAfter(responseHeaders) || 0, free: true };
  const mayPass = status >= 500 || status === 408 || status === 409;
  return { cause, remedy: mayPass ? 'retry' : 'fail', free: status < 500 };
}
