import { applyDecorators, createParamDecorator, type ExecutionContext } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiForbiddenResponse } from '@nestjs/swagger';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Refusal, ROLES, type Bearer, type Identity, type Me } from '#contracts';
import type { Tokens } from '../tokens/tokens.js';
import { PROBLEM } from './openapi.js';
import { anyOf, assertAdmitted, type Role } from './roles.js';

const OPEN_ROUTES = ['/healthz', '/readyz', '/openapi.json', '/', '/assets/*', '/v1/sign-in'];
const CALLER = 'caller';

export const invalidToken = (): Refusal =>
  new Refusal('unauthorized', 'The token is not valid. It may have expired, or been revoked.');

/** A hook, not a guard, so that it runs before a body is read and no route can be left out. */
export function requireToken(fastify: FastifyInstance, tokens: Tokens): void {
  fastify.decorateRequest(CALLER, null);
  fastify.addHook('onRequest', async (request) => {
    if (OPEN_ROUTES.includes(request.routeOptions.url ?? '')) return;
    const token = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (token === undefined) throw new Refusal('unauthorized', 'Send a token as "Authorization: Bearer TOKEN"');
    const me = await tokens.identify(token);
    if (!me) throw invalidToken();
    request.setDecorator<Me>(CALLER, me);
    if (!request.is404) assertAdmitted(request.routeOptions.config as { roles?: Role[] }, me.role);
  });
}

/** Every route behind the token names its roles. One that names none is closed to all. */
function ForRoles(...roles: Role[]): MethodDecorator {
  const refusal = ApiForbiddenResponse({ description: `It takes the role ${anyOf(roles)}.`, content: PROBLEM });
  return applyDecorators(RouteConfig({ roles }), refusal);
}

export const AnyRole = (): MethodDecorator => RouteConfig({ roles: ROLES });
export const ForReaders = (): MethodDecorator => ForRoles('admin', 'user', 'viewer');
export const ForWriters = (): MethodDecorator => ForRoles('admin', 'user');
/** For reading what concerns all of a tenant's users. */
export const ForOverseers = (): MethodDecorator => ForRoles('admin', 'viewer');
export const AdminOnly = (): MethodDecorator => ForRoles('admin');

/** Null on an open route, and before the token is checked. */
export const bearerOf = (request: FastifyRequest): Me | null => request.getDecorator<Me | null>(CALLER);

/** For a route behind the token. */
export const callerOf = (request: FastifyRequest): Me => request.getDecorator<Me>(CALLER);

const callerIn = (context: ExecutionContext): Me => callerOf(context.switchToHttp().getRequest<FastifyRequest>());

/** Who the request's token stands for. Its role stays at the door. */
export const Caller = createParamDecorator((_, context): Identity => {
  const { tenant, user } = callerIn(context);
  return { tenant, user };
});

/** No more than a `Bearer`, as it is sent in commands and hashed into their ids. */
export const CallerWithRole = createParamDecorator((_, context): Bearer => {
  const { tenant, user, role } = callerIn(context);
  return { tenant, user, role };
});

export const WholeCaller = createParamDecorator((_, context): Me => callerIn(context));

/** Whether the caller is an administrator of the tenant `default`. */
export const IsOperator = createParamDecorator((_, context): boolean => callerIn(context).operator);
