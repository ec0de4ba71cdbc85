import type { FastifyInstance } from 'fastify';
import { counter, histogram } from '#service';
import { bearerOf } from '../http/auth.js';

const requests = counter('handbrain_http_requests_total', 'HTTP requests, counted as their answers end.', [
  'tenant',
  'method',
  'route',
  'status',
]);
const durations = histogram(
  'handbrain_http_request_duration_seconds',
  'Until the answer ends. That of a wait or a stream may take any time.',
  ['method', 'route'],
  [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60],
);

/** By the route's template, never the URL. It must be the first hook, so that it sees what the others refuse. */
export function countRequests(fastify: FastifyInstance): void {
  fastify.addHook('onRequest', (request, { raw }, done) => {
    const start = performance.now();
    // Fastify's `onResponse` misses a stream that its client leaves.
    raw.once('close', () => {
      const { url: route } = request.routeOptions;
      const labels = route === undefined ? { method: '', route: '' } : { method: request.method, route };
      const tenant = bearerOf(request)?.tenant;
      requests.inc({ ...(tenant && { tenant }), ...labels, status: raw.headersSent ? raw.statusCode : 499 });
      durations.observe(labels, (performance.now() - start) / 1000);
    });
    done();
  });
}
