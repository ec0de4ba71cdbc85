import { STATUS_CODES } from 'node:http';
import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Refusal, REFUSAL_STATUS, type Problem } from '#contracts';
import { errorPacket } from '#service';
import type { Logger } from '#telemetry';

/** What Fastify and Nest refuse by themselves gets one of our codes too. */
function asRefusal(error: unknown, { request }: FastifyReply): unknown {
  const { statusCode, message } = error as Error & { statusCode?: number };
  const status = error instanceof HttpException ? error.getStatus() : statusCode;
  if (status === undefined || status >= 500) return error;
  if (status === 413)
    return new Refusal('too_large', `The body is larger than the limit of ${request.routeOptions.bodyLimit} bytes`);
  return new Refusal(status === 404 ? 'not_found' : 'invalid_request', message);
}

/** `exactStatus` is for where HTTP has a closer one than the code's. */
export function sendProblem(reply: FastifyReply, error: unknown, log: Logger, exactStatus?: number): void {
  const { code, message } = errorPacket(asRefusal(error, reply), log);
  if (reply.raw.headersSent) {
    reply.raw.destroy();
    return;
  }
  const status = exactStatus ?? REFUSAL_STATUS[code];
  if (code === 'unauthorized') reply.header('WWW-Authenticate', 'Bearer');
  if (status === 429 || status === 503) reply.header('Retry-After', '1');
  const problem: Problem = { type: 'about:blank', title: STATUS_CODES[status] ?? code, status, code, detail: message };
  reply.status(status).type('application/problem+json').send(JSON.stringify(problem));
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly log: Logger) {}

  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(host.switchToHttp().getResponse(), error, this.log);
  }
}
