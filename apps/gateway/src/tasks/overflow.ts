import type { FastifyInstance } from 'fastify';
import type { Logger } from '#telemetry';
import { callerOf } from '../http/auth.js';
import { Leisure } from '../http/leisure.js';
import { sendProblem } from '../http/problems.js';
import { FULL, type Intake } from './intake.js';

/** Refuses what the intake would, before the body is parsed and checked. */
export function refuseOverflow(fastify: FastifyInstance, intake: Intake, log: Logger): void {
  const refusals = new Leisure();
  fastify.addHook('onRoute', (route) => {
    if (route.method !== 'POST' || route.url !== '/v1/tasks') return;
    route.onRequest = (request, reply, done) => {
      if (intake.admits(callerOf(request))) done();
      else refusals.add(() => sendProblem(reply, FULL, log));
    };
  });
}
