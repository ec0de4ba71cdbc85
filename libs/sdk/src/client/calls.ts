import { hash, randomUUID } from 'node:crypto';
import { parseDuration } from '#contracts';
import { HandbrainError } from './error.js';
import type { Call } from './gateway.js';

/** What a header carries unchanged. */
export const HEADER_VALUE = /^(?! )[ -~]*(?<! )$/;

export const invalid = (message: string): HandbrainError => new HandbrainError(null, 'invalid_request', message);

export function millisOf(duration: string | undefined): number {
  try {
    return duration === undefined ? 0 : parseDuration(duration);
  } catch (error) {
    throw invalid((error as Error).message);
  }
}

export function pathTo(...segments: string[]): string {
  // However they are escaped, these would lead to another route.
  const odd = segments.find((segment) => ['', '.', '..'].includes(segment));
  if (odd !== undefined) throw invalid(`${JSON.stringify(odd)} is not a name or an id`);
  return `/v1/${segments.map(encodeURIComponent).join('/')}`;
}

export const get = (path: string, query: object = {}): Call => ({ method: 'GET', path, query: { ...query } });

export const put = (path: string, body: object): Call => ({ method: 'PUT', path, body: JSON.stringify(body) });

export const remove = (path: string): Call => ({ method: 'DELETE', path });

/** Every try of the call has the same key, so the mesh acts on it once. */
export function post(path: string, body: object, key: string = randomUUID()): Call {
  const headers = { 'idempotency-key': HEADER_VALUE.test(key) ? key : `sha256:${hash('sha256', key)}` };
  return { method: 'POST', path, headers, body: JSON.stringify(body) };
}
