import { hash, randomUUID } from 'node:crypto';
import { HandbrainError } from './error.js';
import type { Call } from './gateway.js';

/** What a header carries unchanged. */
export const HEADER_VALUE = /^(?! )[ -~]*(?<! )$/;

export const invalid = (message: string): HandbrainError => new HandbrainError(null, 'invalid_request', message);

export function pathTo(collection: string, id: string): string {
  // However they are escaped, these would lead to another route.
  if (['', '.', '..'].includes(id)) throw invalid(`${JSON.stringify(id)} is not a name or an id`);
  return `/v1/${collection}/${encodeURIComponent(id)}`;
}

export const get = (path: string, query: object = {}): Call => ({ method: 'GET', path, query: { ...query } });

export const put = (path: string, body: object): Call => ({ method: 'PUT', path, body: JSON.stringify(body) });

/** Every try of the call has the same key, so the mesh acts on it once. */
export function post(path: string, body: object, key: string = randomUUID()): Call {
  const headers = { 'idempotency-key': HEADER_VALUE.test(key) ? key : `sha256:${hash('sha256', key)}` };
  return { method: 'POST', path, headers, body: JSON.stringify(body) };
}
