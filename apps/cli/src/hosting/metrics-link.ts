import { z } from 'zod';
import { addSource, gather, type Family } from '#service';

// Under `up` one scrape gives all series: the main thread asks the other thread and the worker for theirs.

const ASK = 'metrics';

interface Peer {
  on: (event: 'message' | 'close', listener: (message: unknown) => void) => unknown;
}

/** Agent code can send on its process's channel too. */
const answer = z.object({ metrics: z.array(z.string().startsWith('# HELP ')) });

/** Has each scrape ask a thread or a process, for as long as it runs. */
export function askForMetrics(peer: Peer, send: (message: string) => void): void {
  let hear: ((families: Family[]) => void) | undefined;
  peer.on('message', (message: unknown) => {
    const read = answer.safeParse(message);
    if (read.success) hear?.(read.data.metrics);
  });
  const remove = addSource(
    () =>
      new Promise((resolve) => {
        hear = resolve;
        send(ASK);
      }),
  );
  peer.on('close', remove);
}

export function answerWithMetrics(peer: Peer, send: (message: object) => void): void {
  peer.on('message', (message: unknown) => {
    if (message === ASK) void gather().then((metrics) => send({ metrics }));
  });
}
