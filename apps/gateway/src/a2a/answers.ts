import { A2A_CONTENT_TYPE } from '@a2a-js/sdk';
import type { FastifyReply } from 'fastify';
import { JSON_TYPE } from '#contracts/a2a';
import { note } from '#telemetry/tracing';
import { asRefusal } from '../http/problems.js';
import type { Services } from './call.js';
import { faultOf } from './errors.js';
import { idOf, pathOf } from './request.js';

// A body or a refusal, in the form of the binding that was called.

export function errorBody(
  reply: FastifyReply,
  error: unknown,
  log: Services['log'],
): { status: number; body: object; retryAfter?: number } {
  // Over JSON-RPC, the status does not tell.
  note(() => ({ error }));
  const { rpc, rest, retryAfter } = faultOf(asRefusal(error, reply), log);
  return pathOf(reply.request) === ''
    ? { status: rpc.status, body: { jsonrpc: '2.0', id: idOf(reply.request), error: rpc.error }, retryAfter }
    : { status: rest.status, body: { error: rest.error }, retryAfter };
}

export function refuse(reply: FastifyReply, error: unknown, log: Services['log']): void {
  const { status, body, retryAfter } = errorBody(reply, error, log);
  if (retryAfter !== undefined) reply.header('Retry-After', retryAfter);
  sendJson(reply, status, body);
}

/** HTTP+JSON prefers A2A's own media type, unless the client has shown that it knows only plain JSON. */
export function sendJson(reply: FastifyReply, status: number, body: unknown): void {
  const { request } = reply;
  const knowsIt = [request.headers.accept, request.headers['content-type']].some((one) =>
    one?.includes(A2A_CONTENT_TYPE),
  );
  const type = knowsIt && pathOf(request) !== '' ? A2A_CONTENT_TYPE : JSON_TYPE;
  reply
    .status(status)
    .type(type)
    .send(status === 204 ? undefined : JSON.stringify(body));
}
