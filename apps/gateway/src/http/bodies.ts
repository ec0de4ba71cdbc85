import type { FastifyInstance } from 'fastify';
import { MAX_VALUE_BYTES, Refusal } from '#contracts';

/** Leaves room for indentation and escapes. The value's own limit is checked once it is parsed. */
export const MAX_BODY_BYTES = 4 * MAX_VALUE_BYTES;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Every body is JSON, whatever its Content-Type says, so a plain `curl -d` works. */
export function readJsonBodies(fastify: FastifyInstance): void {
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, bytes: Buffer, done) => {
    let body: unknown;
    try {
      body = bytes.length > 0 ? JSON.parse(utf8.decode(bytes)) : undefined;
    } catch (error) {
      done(new Refusal('malformed_json', `The body is not valid JSON: ${(error as Error).message}`));
      return;
    }
    done(null, body);
  });
}
