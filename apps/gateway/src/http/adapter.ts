import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyReply } from 'fastify';
import { MAX_NAME_LENGTH } from '#contracts';
import type { Mesh } from '#service';
import type { GatewaySettings } from '../settings.js';
import { MAX_BODY_BYTES } from './bodies.js';
import { sendProblem } from './problems.js';

export function adapterFor({ log }: Mesh, _settings: GatewaySettings): FastifyAdapter {
  return new FastifyAdapter({
    bodyLimit: MAX_BODY_BYTES,
    forceCloseConnections: true,
    // A character of a session id takes up to nine in a path.
    routerOptions: { maxParamLength: MAX_NAME_LENGTH * 9 },
    frameworkErrors: (error: Error, _request: unknown, reply: FastifyReply) => sendProblem(reply, error, log),
  });
}
