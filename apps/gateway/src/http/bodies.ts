import { randomUUID } from 'node:crypto';
import type { FastifyInstance, FastifyReply, onRequestHookHandler } from 'fastify';
import { MAX_DEPTH, MAX_SPILLED_BYTES, MAX_VALUE_BYTES, Refusal, refusalOr, tooDeep } from '#contracts';
import type { Mesh } from '#service';
import { bearerOf } from './auth.js';
import { sendProblem } from './problems.js';

/** Leaves room for indentation and escapes. The value's own limit is checked once it is parsed. */
export const MAX_BODY_BYTES = 4 * MAX_VALUE_BYTES;

/** A task's input may be large enough to travel as an artifact. */
const MAX_TASK_BODY_BYTES = MAX_SPILLED_BYTES + MAX_BODY_BYTES;

/** From a caller without a token. */
const MAX_OPEN_BODY_BYTES = 1024;

/** Fastify chooses a parser by type alone, so an upload is given one that no caller can name. `raw` keeps its own. */
const UNREAD = `application/x.${randomUUID()}`;
const leaveUnread: onRequestHookHandler = (request, _reply, done) => {
  request.headers = { 'content-type': UNREAD };
  done();
};

const utf8 = new TextDecoder('utf-8', { fatal: true });

const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');
/** A smaller body is parsed at once, however deep it is. */
const SCANNED_FROM = 64 * 1024;

/** Parsing megabytes of brackets takes seconds, and counting them does not. */
function isTooDeep(bytes: Buffer): boolean {
  let [depth, inText] = [0, false];
  for (let at = 0; at < bytes.length && depth <= MAX_DEPTH; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) inText = !inText;
    else if (inText) at += Number(byte === BACKSLASH);
    else if (byte === OPEN_LIST || byte === OPEN_OBJECT) depth += 1;
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth -= 1;
  }
  return depth > MAX_DEPTH;
}

function parse(bytes: Buffer): unknown {
  if (bytes.length > SCANNED_FROM && isTooDeep(bytes)) throw tooDeep('The body');
  try {
    return bytes.length > 0 ? JSON.parse(utf8.decode(bytes)) : undefined;
  } catch (error) {
    throw new Refusal('malformed_json', `The body is not valid JSON: ${(error as Error).message}`);
  }
}

/** Every body but an upload is JSON, whatever its Content-Type says, so a plain `curl -d` works. */
export function readJsonBodies(fastify: FastifyInstance): void {
  fastify.addHook('onRoute', (route) => {
    if (route.method === 'POST' && route.url === '/v1/tasks') route.bodyLimit = MAX_TASK_BODY_BYTES;
    if (route.url === '/mcp' || route.url.startsWith('/a2a/')) route.bodyLimit = MAX_TASK_BODY_BYTES;
    if (route.url === '/v1/sign-in') route.bodyLimit = MAX_OPEN_BODY_BYTES;
    if (route.method === 'POST' && route.url === '/v1/artifacts') route.onRequest = leaveUnread;
  });
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser(UNREAD, (_request, _stream, done) => done(null));
  fastify.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, bytes: Buffer, done) => {
    const body = refusalOr(() => parse(bytes));
    if (body instanceof Refusal) done(body);
    else done(null, body);
  });
}

/** A body that cannot be read is refused in its protocol's form. A token is refused as on every route. */
export function refuseBodiesUnder(
  fastify: FastifyInstance,
  path: string,
  log: Mesh['log'],
  load: () => Promise<{ refuseBody: (reply: FastifyReply, error: unknown, log: Mesh['log']) => void }>,
): void {
  fastify.addHook('onRoute', (route) => {
    if (!route.url.startsWith(path)) return;
    route.errorHandler = (error, request, reply) => {
      if (['unauthorized', 'forbidden'].includes(error.code) || !bearerOf(request)) sendProblem(reply, error, log);
      else void load().then(({ refuseBody }) => refuseBody(reply, error, log));
    };
  });
}
