import type { FastifyInstance } from 'fastify';
import { Leisure } from '#service';
import type { Logger } from '#telemetry';
import { callerOf } from '../http/auth.js';
import { sendProblem } from '../http/problems.js';
import { FULL, type Intake } from './intake.js';

/** Refuses what the intake would, before the body is parsed and checked. */
export function refuseOverflow(fastify: FastifyInstance, intake: Intake, log: Logger): void {
  // A caller that is refused at once asks again at once, and thousands would make each turn last seconds for all.
  const refusals = new Leisure(32);
  fastify.addHook('onRoute', (route) => {
    if (route.method !== 'POST' || route.url !== '/v1/tasks') return;
    route.onRequest = (request, reply, done) => {
      if (intake.admits(callerOf(request))) done();
      else refusals.add(() => sendProblem(reply, FULL, log));
    };
  });
}
