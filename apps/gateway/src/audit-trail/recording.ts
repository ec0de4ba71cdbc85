import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyRequest } from 'fastify';
import { MAX_NAME_LENGTH, USER, withoutSecrets } from '#contracts';
import type { Act, ActKind, Bearer, Problem } from '#contracts';
import { bearerOf } from '../http/auth.js';
import { describe, type Description } from './actions.js';
import { Trail } from './trail.js';

/** These read and move tasks by any method. What else they change, they record themselves. */
const PROTOCOLS = /^\/(a2a|mcp)\b/;

const rolesFor = ({ routeOptions }: FastifyRequest): Bearer['role'][] =>
  (routeOptions.config as { roles?: Bearer['role'][] }).roles ?? [];

/** Nothing if the request changed nothing and was not forbidden, or if the runtime's commit records it. */
function outcomeOf(request: FastifyRequest, { role }: Bearer, status: number): Act['outcome'] | undefined {
  if (status === 403 && !rolesFor(request).includes(role)) return 'refused';
  const { method } = request;
  const { url = '' } = request.routeOptions;
  if (PROTOCOLS.test(url) || (method === 'POST' && url.startsWith('/v1/tasks'))) return undefined;
  if (status === 403) return 'refused';
  if (method === 'GET' || method === 'HEAD') return undefined;
  return status < 400 ? 'done' : status >= 500 ? 'unknown' : undefined;
}

function kindOf(request: FastifyRequest, outcome: Act['outcome']): ActKind {
  if (outcome === 'refused') return 'refusals';
  return rolesFor(request).includes('user') ? 'changes' : 'administration';
}

function actOf(request: FastifyRequest, by: Bearer, outcome: Act['outcome'], payload: unknown): Act & Description {
  const json = typeof payload === 'string' ? payload : undefined;
  const params = Object.values(request.params as Record<string, string>);
  const names = params.map((name) => withoutSecrets(name).slice(0, MAX_NAME_LENGTH));
  const route = `${request.method} ${request.routeOptions.url ?? ''}`;
  const code = outcome !== 'done' && json ? (JSON.parse(json) as Problem).code : undefined;
  return {
    at: Date.now(),
    actor: USER + by.user,
    ...describe(route, names, outcome === 'done' ? json : undefined),
    outcome,
    code,
  };
}

/** An act is on disk before its answer leaves. A hook, so that no route can be left out. */
export function recordActs(app: NestFastifyApplication): void {
  const trail = app.get(Trail);
  const fastify = app.getHttpAdapter().getInstance();
  fastify.addHook('onSend', (request, reply, payload, done) => {
    const by = bearerOf(request);
    const outcome = by && outcomeOf(request, by, reply.statusCode);
    if (!outcome) {
      done();
      return;
    }
    const { tenant = by.tenant, ...act } = actOf(request, by, outcome, payload);
    const kind = kindOf(request, outcome);
    const records = [trail.record(by.tenant, kind, act)];
    if (tenant !== by.tenant) records.push(trail.record(tenant, kind, { ...act, actor_tenant: by.tenant }));
    // After a failure state may be away, and the caller has waited for it once already.
    void Promise.all(outcome === 'unknown' ? [] : records).then(() => done());
  });
}
