import { once } from 'node:events';
import { get } from 'node:http';
import { createParser } from 'eventsource-parser';

/**
 * Opens a session's stream, and tells `hear` when each of a talker's texts was due. `ended` resolves to their number
 * once the task has completed, and rejects at a gap, a failure or a text out of its order.
 */
export async function openReader({ url, headers }, session, signal, hear) {
  const request = get(`${url}/v1/sessions/${session}/events`, { headers, agent: false, signal });
  const [response] = await once(request, 'response');
  if (response.statusCode !== 200) throw new Error(`A stream was answered with HTTP ${response.statusCode}`);

  const ended = new Promise((resolve, reject) => {
    let count = 0;
    function onEvent({ data }) {
      const { type, text } = JSON.parse(data);
      if (type === 'task.completed') resolve(count);
      if (type === 'gap' || type === 'task.failed') reject(new Error(`A reader got ${data}`));
      if (type !== 'output') return;
      const [nth, due] = text.split(' ', 2);
      if (Number(nth) !== count++) reject(new Error(`A reader got text ${nth} in place of ${count - 1}`));
      hear(Number(due));
    }
    response.setEncoding('utf8').on('data', createParser({ onEvent }).feed);
    response.on('close', () => reject(new Error(`A stream ended after ${count} texts`)));
    request.on('error', reject);
  });
  // It is awaited only once all the others are open.
  ended.catch(() => undefined);
  return { ended };
}
