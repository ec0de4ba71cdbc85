import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';

const MAX_CONNECTIONS = 12_000;
const ANSWER_MS = 60_000;
const SHARED = Buffer.alloc(65_536);

/** The bytes of a request, made once. */
export function requestOf(path, token, value) {
  const body = JSON.stringify(value);
  const headers = `Host: bench\r\nAuthorization: Bearer ${token}\r\nContent-Type: application/json`;
  return Buffer.from(`POST ${path} HTTP/1.1\r\n${headers}\r\nContent-Length: ${body.length}\r\n\r\n${body}`);
}

/** Bare sockets, as an HTTP client would cost more than the refusals that it is to cause. */
async function open(port, onAnswer) {
  const line = { sent: 0, read: '' };
  const callback = (length, buffer) => {
    const read = (line.read += buffer.latin1Slice(0, length));
    const body = read.indexOf('\r\n\r\n') + 4;
    if (body < 4 || read.length < body + Number(/content-length: (\d+)/i.exec(read)[1])) return;
    line.read = '';
    onAnswer(line, read.slice(9, 12), read);
  };
  line.socket = connect({ port, host: '127.0.0.1', noDelay: true, onread: { buffer: SHARED, callback } });
  await once(line.socket, 'connect');
  line.socket.on('error', () => undefined).on('close', () => line.sent && onAnswer(line, 'broken', ''));
  return line;
}

/**
 * Opens connections for ten seconds of the rate, and gives a function that sends the requests in turn, at that rate,
 * whatever the answers take. `hear` gets each status, with the milliseconds and the text. A request that is due while
 * every connection waits for an answer is `unsent`.
 */
export async function prepareFlood({ url, signal }, requests, rate, hear) {
  const idle = [];
  const lines = [];
  const onAnswer = (line, status, text) => {
    hear(status, performance.now() - line.sent, text);
    line.sent = 0;
    if (!line.socket.destroyed) idle.push(line);
  };
  const port = Number(new URL(url).port);
  while (lines.length < Math.min(10 * rate, MAX_CONNECTIONS))
    lines.push(...(await Promise.all(Array.from({ length: 20 }, () => open(port, onAnswer)))));
  idle.push(...lines);

  return async (isOver) => {
    try {
      const began = performance.now();
      for (let due = 0; !isOver(); await delay(5, undefined, { signal })) {
        for (const now = performance.now(); due < (rate * (now - began)) / 1000; due++) {
          const line = idle.shift();
          if (!line || line.socket.destroyed) hear('unsent');
          else Object.assign(line, { sent: now }).socket.write(requests[due % requests.length]);
        }
      }
      for (const end = performance.now() + ANSWER_MS; lines.some(({ sent }) => sent) && performance.now() < end;)
        await delay(20, undefined, { signal });
    } finally {
      for (const { socket } of lines) socket.destroy();
    }
  };
}
