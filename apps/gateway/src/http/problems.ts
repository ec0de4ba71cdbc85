import { maxHeaderSize, STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { isTaskId, partAt, Refusal, REFUSAL_STATUS, type Problem, type RefusalCode } from '#contracts';
import { errorPacket } from '#service';
import type { About, Logger } from '#telemetry';

/** What Fastify and Nest refuse by themselves gets one of our codes too. */
export function asRefusal(error: unknown, { request }: FastifyReply): unknown {
  const { statusCode, message } = error as Error & { statusCode?: number };
  const status = error instanceof HttpException ? error.getStatus() : statusCode;
  if (status === undefined || status >= 500) return error;
  if (status === 413)
    return new Refusal('too_large', `The body is larger than the limit of ${request.routeOptions.bodyLimit} bytes`);
  return new Refusal(status === 404 ? 'not_found' : 'invalid_request', message);
}

function problemText(status: number, code: RefusalCode, detail: string): string {
  const problem: Problem = { type: 'about:blank', title: STATUS_CODES[status] ?? code, status, code, detail };
  return JSON.stringify(problem);
}

const UNREADABLE: Partial<Record<string, Parameters<typeof problemText>>> = {
  HPE_HEADER_OVERFLOW: [431, 'too_large', `The URL and headers are larger than the limit of ${maxHeaderSize} bytes`],
  ERR_HTTP_REQUEST_TIMEOUT: [408, 'invalid_request', 'The request did not arrive in time'],
};

/** For what Node could not read as a request. */
export function refuseConnection({ code = '' }: NodeJS.ErrnoException, socket: Socket): void {
  const problem = UNREADABLE[code] ?? [400, 'invalid_request', `The request is not valid HTTP (${code})`];
  const [[status], body] = [problem, problemText(...problem)];
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}\r\nContent-Type: application/problem+json\r\nContent-Length: ${body.length}`;
  if (socket.writable) socket.write(`${head}\r\nConnection: close\r\n\r\n${body}`);
  socket.destroy();
}

function aboutRequest({ request: { params } }: FastifyReply): About {
  const id = partAt(params, ['id']);
  return typeof id === 'string' && isTaskId(id) ? { task_id: id } : {};
}

/** `exactStatus` is for where HTTP has a closer one than the code's. */
export function sendProblem(reply: FastifyReply, error: unknown, log: Logger, exactStatus?: number): void {
  const { code, message, wait = 1000 } = errorPacket(asRefusal(error, reply), log, aboutRequest(reply));
  if (reply.raw.headersSent) {
    reply.raw.destroy();
    return;
  }
  const status = exactStatus ?? REFUSAL_STATUS[code];
  if (code === 'unauthorized') reply.header('WWW-Authenticate', 'Bearer');
  if (status === 429 || status === 503) reply.header('Retry-After', Math.ceil(wait / 1000));
  reply
    .status(status)
    .type('application/problem+json')
    .send(problemText(status, code, message));
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly log: Logger) {}

  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(host.switchToHttp().getResponse(), error, this.log);
  }
}
