import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { SendOptions } from '@fastify/send';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { Refusal } from '#contracts';

const FOLDER = join(dirname(createRequire(import.meta.url).resolve('handbrain/package.json')), 'dist', 'dashboard');

/** The page holds a token and shows what agents wrote, so it may load, call and be framed by nothing else. */
const POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'img', 'font', 'connect'].map((kind) => `${kind}-src 'self'`),
  ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
].join('; ');

const GUARDS = {
  'Content-Security-Policy': POLICY,
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
};

/** It names this release's assets. Its size and date need not tell it from another's, so it is never revalidated. */
const PAGE: SendOptions = { root: FOLDER, etag: false, lastModified: false };
/** Their names hold a hash of their content. */
const ASSETS: SendOptions = { root: join(FOLDER, 'assets'), maxAge: '1y', immutable: true };

async function sendFile(reply: FastifyReply, name: string, options: SendOptions): Promise<FastifyReply> {
  const { default: send } = await import('@fastify/send');
  const { request } = reply;
  const file = await send(request.raw, encodeURI(name), { ...options, index: false, acceptRanges: false });
  if (file.type !== 'file') throw new Refusal('not_found', `The dashboard has no file ${JSON.stringify(name)}`);
  return reply.status(file.statusCode).headers(file.headers).headers(GUARDS).send(file.stream);
}

/** The dashboard routes by the URL's fragment, so it has one page, and every other path is the API's. */
export function serveDashboard(fastify: FastifyInstance): void {
  fastify.get('/', (_request, reply) => sendFile(reply, 'index.html', PAGE));
  fastify.get<{ Params: { '*': string } }>('/assets/*', ({ params }, reply) => sendFile(reply, params['*'], ASSETS));
}
