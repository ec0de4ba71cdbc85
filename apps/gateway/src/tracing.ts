import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { partAt, traceIn } from '#contracts';
import { news, spans, tracer, type Span } from '#telemetry/tracing';

/** Not the probes, the scrapes or the dashboard's files. */
const TRACED = /^\/(v1|a2a|mcp)\b/;

function begin(request: FastifyRequest, route: string, since: number): Span | undefined {
  const inHeaders = traceIn(request.headers);
  // One connection may carry the calls of many traces, so MCP has each say its own.
  const inMeta = route === '/mcp' ? traceIn(partAt(request.body, ['params', '_meta'])) : undefined;
  const links = inMeta && inHeaders ? [{ trace: inHeaders }] : [];
  const plan = spans.request(request.method, route, request.protocol);
  return tracer?.begin({ ...plan, parent: inMeta ?? inHeaders ?? null, links, since });
}

/** Gives each request a span. That begins only once the body is read, as its parent may be named there. */
export function traceRequests(fastify: FastifyInstance): void {
  if (!tracer) return;
  const pending = new WeakMap<FastifyReply, () => Span | undefined>();
  fastify.addHook('onRequest', (request, reply, next) => {
    const [route = '', since] = [request.routeOptions.url, performance.now()];
    if (TRACED.test(route)) {
      let span: Span | undefined;
      const spanOf = (): Span | undefined => (span ??= begin(request, route, since));
      pending.set(reply, spanOf);
      // Unlike Fastify's hooks, this also comes if the caller leaves.
      reply.raw.once('close', () => {
        if (reply.raw.headersSent) spanOf()?.note(news.status(reply.raw.statusCode, 500));
        spanOf()?.end();
      });
    }
    next();
  });
  fastify.addHook('preHandler', (_request, reply, next) => {
    const span = pending.get(reply)?.();
    if (span) span.activate(next);
    else next();
  });
}
