import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyRequest } from 'fastify';
import { MAX_NAME_LENGTH, packAct, USER, withoutSecrets } from '#contracts';
import type { Act, ActKind, Bearer, Problem } from '#contracts';
import { Mesh } from '#service';
import { Backend } from '../backend.js';
import { bearerOf } from '../http/auth.js';
import { describe, type Description } from './actions.js';

const rolesFor = ({ routeOptions }: FastifyRequest): Bearer['role'][] =>
  (routeOptions.config as { roles?: Bearer['role'][] }).roles ?? [];

/** Nothing if the request changed nothing and was not forbidden, or if the runtime's commit records it. */
function outcomeOf(request: FastifyRequest, { role }: Bearer, status: number): Act['outcome'] | undefined {
  if (status === 403 && !rolesFor(request).includes(role)) return 'refused';
  const { method } = request;
  if (method === 'POST' && request.routeOptions.url?.startsWith('/v1/tasks')) return undefined;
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
  const [backend, { log }] = [app.get(Backend), app.get(Mesh)];

  async function record(tenant: string, kind: ActKind, act: Act): Promise<void> {
    try {
      await backend.state('recordAct', { tenant, kind, member: packAct(act) });
    } catch (err) {
      // The change has been made, so the caller must still hear of it.
      log.error({ err, tenant, act }, 'An act could not be put on the audit trail');
    }
  }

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
    const records = [record(by.tenant, kind, act)];
    if (tenant !== by.tenant) records.push(record(tenant, kind, { ...act, actor_tenant: by.tenant }));
    // After a failure state may be away, and the caller has waited for it once already.
    void Promise.all(outcome === 'unknown' ? [] : records).then(() => done());
  });
}
