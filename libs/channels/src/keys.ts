import { ChannelError } from './error.js';

const MAX_KEY_BYTES = 1024;
const LONE_SURROGATE = /\p{Surrogate}/u;

/** A key as one subject token, which can become neither a wildcard nor another key's. */
export function tokenOf(key: unknown): string {
  if (typeof key !== 'string') refuse(`must be a string, not ${key === null ? 'null' : typeof key}`);
  if (key === '') refuse('is empty');
  if (LONE_SURROGATE.test(key)) refuse('is ill-formed: it has a lone surrogate');
  const bytes = Buffer.from(key);
  if (bytes.length > MAX_KEY_BYTES) refuse(`is too large: ${bytes.length} bytes, and the limit is ${MAX_KEY_BYTES}`);
  return bytes.toString('base64url');
}

export const keyOf = (token: string): string => Buffer.from(token, 'base64url').toString();

export const tokenIn = (subject: string): string => subject.slice(subject.lastIndexOf('.') + 1);

/** FNV-1a, by its high bits as they are the better mixed. It is part of the stored format. */
export function partitionOf(token: string, partitions: number): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < token.length; i++) hash = Math.imul(hash ^ token.charCodeAt(i), 0x01000193);
  return (Math.imul(hash ^ (hash >>> 15), 0x85ebca6b) >>> 16) % partitions;
}

function refuse(fault: string): never {
  throw new ChannelError('invalid_key', `The key ${fault}`);
}
