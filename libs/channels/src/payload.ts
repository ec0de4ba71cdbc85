import { types } from 'node:util';
import { ChannelError, messageOf } from './error.js';

/** Room for headers, of which a dead letter has the largest. */
const HEADROOM = 8192;

const decoder = new TextDecoder();

export function payloadOf(data: unknown, maxPayload: number): Uint8Array {
  if (data === undefined || data === '') refuse('is empty');
  const payload = Buffer.from(jsonOf(data));
  const limit = maxPayload - HEADROOM;
  if (payload.length > limit) refuse(`is too large: ${payload.length} bytes, and the limit is ${limit}`);
  return payload;
}

export const textIn = (payload: Uint8Array): string => decoder.decode(payload);

export const dataIn = (payload: Uint8Array): unknown => JSON.parse(textIn(payload));

function jsonOf(data: unknown): string {
  // These have a JSON form, but would not come back from it.
  if (typeof data === 'number' && !Number.isFinite(data)) refuse(`is not JSON: it is ${data}`);
  if (types.isMap(data) || types.isSet(data) || types.isPromise(data) || isBinary(data)) {
    refuse(`is not JSON: it is a ${(data as object).constructor.name}`);
  }
  let json: unknown;
  try {
    json = JSON.stringify(data);
  } catch (error) {
    refuse(`is not JSON: ${messageOf(error)}`);
  }
  return typeof json === 'string' ? json : refuse(`is not JSON: it is a ${typeof data}`);
}

const isBinary = (data: unknown): boolean => ArrayBuffer.isView(data) || types.isAnyArrayBuffer(data);

function refuse(fault: string): never {
  throw new ChannelError('invalid_message', `The message ${fault}`);
}
