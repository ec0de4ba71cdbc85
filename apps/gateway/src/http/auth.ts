import { applyDecorators, createParamDecorator, UseGuards, type ExecutionContext } from '@nestjs/common';
import { ApiForbiddenResponse } from '@nestjs/swagger';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Refusal, type Bearer, type Identity } from '#contracts';
import type { Tokens } from '../tokens/tokens.js';
import { PROBLEM } from './openapi.js';

const OPEN_ROUTES = ['/healthz', '/readyz', '/openapi.json'];
const BEARER = 'bearer';

/** A hook, not a guard, so that it runs before a body is read and no route can be left out. */
export function requireToken(fastify: FastifyInstance, tokens: Tokens): void {
  fastify.decorateRequest(BEARER, null);
  fastify.addHook('onRequest', async (request) => {
    if (OPEN_ROUTES.includes(request.routeOptions.url ?? '')) return;
    const token = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (token === undefined) throw new Refusal('unauthorized', 'Send a token as "Authorization: Bearer TOKEN"');
    const bearer = await tokens.bearerOf(token);
    if (!bearer) throw new Refusal('unauthorized', 'The token is not valid');
    request.setDecorator<Bearer>(BEARER, bearer);
  });
}

/** Null on an open route, and before the token is checked. */
export const bearerOf = (request: FastifyRequest): Bearer | null => request.getDecorator<Bearer | null>(BEARER);

const bearerIn = (context: ExecutionContext): Bearer =>
  context.switchToHttp().getRequest<FastifyRequest>().getDecorator<Bearer>(BEARER);

/** Who the request's token stands for. Its role stays at the door. */
export const Caller = createParamDecorator((_, context): Identity => {
  const { tenant, user } = bearerIn(context);
  return { tenant, user };
});

export const CallerWithRole = createParamDecorator((_, context): Bearer => bearerIn(context));

function canActivate(context: ExecutionContext): boolean {
  const { role } = bearerIn(context);
  if (role === 'admin') return true;
  throw new Refusal('forbidden', `This takes the role "admin", and the token has the role "${role}"`);
}

export function AdminOnly(): MethodDecorator & ClassDecorator {
  return applyDecorators(
    UseGuards({ canActivate }),
    ApiForbiddenResponse({ description: "The token is not an administrator's.", content: PROBLEM }),
  );
}
