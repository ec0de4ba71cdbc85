import { hash, timingSafeEqual } from 'node:crypto';
import { createParamDecorator } from '@nestjs/common';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { ADMIN, Refusal, type Identity } from '#contracts';

const OPEN_ROUTES = ['/healthz', '/readyz', '/openapi.json'];
const CALLER = 'caller';

const digest = (text: string): Buffer => hash('sha256', text, 'buffer');

/** A hook, not a guard, so that it runs before a body is read and no route can be left out. */
export function requireToken(fastify: FastifyInstance, adminToken: string): void {
  const expected = digest(adminToken);
  fastify.decorateRequest(CALLER, null);
  fastify.addHook('onRequest', (request, _reply, done) => {
    const token = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (token !== undefined && timingSafeEqual(digest(token), expected)) {
      request.setDecorator<Identity>(CALLER, ADMIN);
    } else if (!OPEN_ROUTES.includes(request.routeOptions.url ?? '')) {
      done(
        new Refusal('unauthorized', token ? 'The token is not valid' : 'Send a token as "Authorization: Bearer TOKEN"'),
      );
      return;
    }
    done();
  });
}

/** Who the request's token stands for. */
export const Caller = createParamDecorator((_, context) =>
  context.switchToHttp().getRequest<FastifyRequest>().getDecorator<Identity>(CALLER),
);
