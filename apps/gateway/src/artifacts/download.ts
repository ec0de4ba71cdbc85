import type { OutgoingHttpHeaders } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { FastifyReply } from 'fastify';

/** Users' bytes must never run as a page of the gateway's origin. */
const INERT = { 'X-Content-Type-Options': 'nosniff', 'Content-Security-Policy': "sandbox; default-src 'none'" };

interface Download {
  status: number;
  headers: OutgoingHttpHeaders;
  filename?: string;
  body: AsyncGenerator<Uint8Array | string>;
}

/** A fault in the first piece is thrown before anything is sent. A later one breaks the connection. */
export async function sendDownload(reply: FastifyReply, { status, headers, filename, body }: Download): Promise<void> {
  const first = await body.next();
  const response = reply.hijack().raw;
  response.writeHead(status, { ...headers, ...INERT, 'Content-Disposition': attachment(filename) });
  if (first.done || reply.request.method === 'HEAD') {
    response.end();
    return;
  }
  await pipeline(async function* () {
    yield first.value;
    yield* body;
  }, response).catch((error: unknown) => {
    // A reader may leave when it likes.
    if ((error as NodeJS.ErrnoException).code !== 'ERR_STREAM_PREMATURE_CLOSE') throw error;
  });
}

function attachment(filename?: string): string {
  if (filename === undefined) return 'attachment';
  const escape = (character: string): string => `%${character.charCodeAt(0).toString(16)}`;
  return `attachment; filename*=UTF-8''${encodeURIComponent(filename).replace(/['()*]/g, escape)}`;
}
