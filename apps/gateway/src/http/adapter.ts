import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyReply } from 'fastify';
import { MAX_NAME_LENGTH } from '#contracts';
import type { Mesh } from '#service';
import type { GatewaySettings } from '../settings.js';
import { MAX_BODY_BYTES } from './bodies.js';
import { refuseConnection, sendProblem } from './problems.js';

/** For a request to arrive, which may be an upload of 2 GiB. Its answer may take any time. */
const MAX_REQUEST_MILLIS = 3_600_000;

export function adapterFor({ log }: Mesh, settings: GatewaySettings): FastifyAdapter {
  const { HANDBRAIN_TLS_CERT: cert, HANDBRAIN_TLS_KEY: key } = settings;
  return new FastifyAdapter({
    ...(cert !== undefined && { https: { cert, key } }),
    bodyLimit: MAX_BODY_BYTES,
    requestTimeout: MAX_REQUEST_MILLIS,
    clientErrorHandler: refuseConnection,
    forceCloseConnections: true,
    skipMiddie: true,
    // What a name counts as one character may be an emoji with its selector, of 21 in a path.
    routerOptions: { maxParamLength: MAX_NAME_LENGTH * 21 },
    frameworkErrors: (error: Error, _request: unknown, reply: FastifyReply) => sendProblem(reply, error, log),
  });
}
