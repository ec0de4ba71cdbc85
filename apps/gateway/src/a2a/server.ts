import { hash } from 'node:crypto';
import { AgentCard } from '@a2a-js/sdk';
import { A2A_LEGACY_PROTOCOL_VERSION as LEGACY } from '@a2a-js/sdk/compat/v0_3';
import { LegacyJsonRpcTransportHandler } from '@a2a-js/sdk/compat/v0_3/server';
import { A2A_ERROR_CODE } from '@a2a-js/sdk/errors';
import { JsonRpcTransportHandler, ServerCallContext } from '@a2a-js/sdk/server';
import type { FastifyReply } from 'fastify';
import { Refusal } from '#contracts';
import { JSON_TYPE } from '#contracts/a2a';
import { isObject } from '#contracts/dto';
import { news, note } from '#telemetry/tracing';
import { frameOf, sendFrames } from '../events/sse.js';
import { callerOf } from '../http/auth.js';
import { sendProblem } from '../http/problems.js';
import { errorBody, refuse, sendJson } from './answers.js';
import type { Call, Services } from './call.js';
import { cardOf, forBothVersions } from './card.js';
import { Handler } from './handler.js';
import { withDefaults, withFinal } from './legacy.js';
import { assertSpoken, isJson, notJson, pathOf, versionOf } from './request.js';
import { asRpc, REST_STATUS } from './rest.js';

// The SDK decodes and encodes every call. Its Express routers are not used, as they give a stream no ids, no
// keep-alive and no backpressure, and an error no HTTP status of its own.

const CARD = '.well-known/agent-card.json';

interface Answer {
  result?: unknown;
  error?: { code: number; message: string };
}

export async function serve(services: Services, reply: FastifyReply): Promise<void> {
  const { request } = reply;
  const me = callerOf(request);
  const call: Call = {
    ...services,
    me,
    by: { tenant: me.tenant, user: me.user, role: me.role },
    name: (request.params as { name: string }).name,
    base: services.publicUrl?.replace(/\/+$/, '') ?? `${request.protocol}://${request.host}`,
    version: versionOf(request),
    reply,
  };
  const isCard = pathOf(request) === CARD && ['GET', 'HEAD'].includes(request.method);
  await (isCard ? sendCard(call) : answer(call)).catch((error: unknown) => refuse(reply, error, services.log));
}

async function sendCard(call: Call): Promise<void> {
  const { reply, version } = call;
  const card = await cardOf(call);
  const body = JSON.stringify(version === LEGACY ? forBothVersions(card) : AgentCard.toJSON(card));
  const ETag = `"${hash('sha256', body).slice(0, 32)}"`;
  reply.headers({ ETag, 'Cache-Control': 'private, max-age=60', Vary: 'A2A-Version, Authorization' });
  if (reply.request.headers['if-none-match']?.includes(ETag)) reply.status(304).send();
  else reply.type(JSON_TYPE).send(body);
}

/** For a body that could not be read. */
export function refuseBody(reply: FastifyReply, error: unknown, log: Services['log']): void {
  refuse(reply, isJson(reply.request) ? error : notJson(), log);
}

const METHODS: Partial<Record<keyof Handler, string>> = {
  sendMessageStream: 'SendStreamingMessage',
  resubscribe: 'SubscribeToTask',
  getAuthenticatedExtendedAgentCard: 'GetExtendedAgentCard',
};

/** Its name in A2A 1.0, whichever version and binding it came by. */
const methodOf = (name: keyof Handler): string => METHODS[name] ?? name.replace(/^./, (first) => first.toUpperCase());

/** The SDK would keep only the words of what a method throws. */
function noting(handler: Handler, version: string, onError: (error: unknown) => void): Handler {
  const get = (target: Handler, name: keyof Handler) => (request: never) => {
    note(() => news.a2aRequest(methodOf(name), version));
    const result = (target[name] as (request: never) => unknown)(request);
    if (result instanceof Promise) result.catch(onError);
    return result;
  };
  return new Proxy(handler, { get });
}

async function answer(call: Call): Promise<void> {
  const { reply, version, log } = call;
  const path = pathOf(reply.request);
  const isRest = path !== '' || reply.request.method !== 'POST';
  const asked = isRest ? asRpc(reply.request, path) : undefined;
  if (isRest && !asked) {
    sendProblem(
      reply,
      new Refusal('not_found', `A2A has no ${reply.request.method} /${path}. The card is at ${CARD}.`),
      log,
    );
    return;
  }
  assertSpoken(call, isRest ? 'HTTP+JSON' : 'JSONRPC');

  let thrown: { error: unknown } | undefined;
  let open = (): void => undefined;
  const opened = new Promise<void>((resolve) => (open = resolve));
  const handler = new Handler(call, open);
  const Transport = version === LEGACY ? LegacyJsonRpcTransportHandler : JsonRpcTransportHandler;
  const transport = new Transport(noting(handler, version, (error) => (thrown = { error })));
  const sent = asked ?? reply.request.body;
  const body = isObject(sent) ? sent : {};
  const given = (await transport.handle(version === LEGACY ? withDefaults(body) : body, new ServerCallContext())) as
    Answer | AsyncGenerator<Answer>;
  if (thrown) throw thrown.error;

  if (Symbol.asyncIterator in given) {
    const first = given.next();
    await Promise.race([opened, first]);
    await sendFrames(reply, framesOf(call, handler, given, first));
  } else if (given.error && (isRest || given.error.code === A2A_ERROR_CODE.INTERNAL_ERROR)) {
    throw new Refusal('invalid_request', `The request cannot be decoded: ${given.error.message}`);
  } else if (asked) {
    sendJson(reply, REST_STATUS[asked.method] ?? 200, given.result);
  } else {
    sendJson(reply, 200, given);
  }
}

async function* framesOf(
  { reply, log }: Call,
  handler: Handler,
  answers: AsyncGenerator<Answer>,
  first: Promise<IteratorResult<Answer>>,
): AsyncGenerator<string> {
  const isRest = pathOf(reply.request) !== '';
  try {
    for (let next = await first; !next.done; next = await answers.next())
      yield frameOf(handler.eventId, isRest ? next.value.result : withFinal(reply.request.body, next.value));
  } catch (error) {
    if (!reply.raw.closed) yield `event: error\ndata: ${JSON.stringify(errorBody(reply, error, log).body)}\n\n`;
  }
}
