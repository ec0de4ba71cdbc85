import type { ServerResponse } from 'node:http';
import type { FastifyReply } from 'fastify';

const KEEP_ALIVE = 10_000;

/** JSON has no line breaks, so no text can start a frame of its own. */
export const frameOf = (id: string, data: unknown): string => `id: ${id}\ndata: ${JSON.stringify(data)}\n\n`;

/** Sends server-sent events, no faster than they are read. `frames` must end once the response has closed. */
export async function sendFrames(reply: FastifyReply, frames: AsyncIterable<string>): Promise<void> {
  const response = reply.hijack().raw;
  response.writeHead(200, {
    'Content-Type': 'text/event-stream',
    'Cache-Control': 'no-store',
    'X-Accel-Buffering': 'no',
  });
  response.flushHeaders();
  const keepAlive = setInterval(() => response.writableNeedDrain || response.write(': keep-alive\n\n'), KEEP_ALIVE);
  try {
    for await (const text of frames) {
      if (response.closed) break;
      if (!response.write(text)) await drained(response);
    }
    response.end();
  } finally {
    clearInterval(keepAlive);
  }
}

function drained(response: ServerResponse): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      response.off('drain', done).off('close', done);
      resolve();
    };
    response.on('drain', done).on('close', done);
  });
}
