import { connect } from 'node:net';

const SHARED = Buffer.alloc(65_536);

/**
 * Opens a session's stream, and tells `hear` when each of a talker's texts was due. `ended` resolves to their number
 * once the task has completed, and rejects at a gap, a failure or a text out of its order.
 * A bare socket, as an HTTP client would take as much of the machine as the gateway does.
 */
export function openReader({ url, headers }, session, signal, hear) {
  return new Promise((opened, refused) => {
    const ended = new Promise((resolve, reject) => {
      let [count, rest] = [0, ''];
      const fail = (error) => [refused, reject].forEach((settle) => settle(error));

      function onEvent({ type, text }) {
        if (type === 'task.completed') resolve(count);
        if (type === 'gap' || type === 'task.failed') fail(new Error(`A reader got ${type}`));
        if (type !== 'output') return;
        const [nth, due] = text.split(' ', 2);
        if (Number(nth) !== count++) fail(new Error(`A reader got text ${nth} in place of ${count - 1}`));
        hear(Number(due));
      }

      // No chunk ends within a frame, so their sizes are lines of their own.
      function callback(length, buffer) {
        const lines = (rest + buffer.latin1Slice(0, length)).split('\n');
        rest = lines.pop();
        for (const line of lines) {
          if (line.startsWith('data: ')) onEvent(JSON.parse(line.slice(6)));
          else if (line.startsWith('HTTP/1.1 200')) opened({ ended });
          else if (line.startsWith('HTTP/')) fail(new Error(`A stream was answered with ${line}`));
        }
      }

      const { hostname: host, port } = new URL(url);
      const socket = connect({ host, port: Number(port), signal, onread: { buffer: SHARED, callback } });
      socket.on('error', fail).on('close', () => fail(new Error(`A stream ended after ${count} texts`)));
      const head = [
        `GET /v1/sessions/${session}/events HTTP/1.1`,
        'Host: bench',
        `Authorization: ${headers.authorization}`,
      ];
      socket.write(`${head.join('\r\n')}\r\n\r\n`);
    });
    // It is awaited only once all the others are open.
    ended.catch(() => undefined);
  });
}
