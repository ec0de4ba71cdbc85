import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { until } from './up.js';

interface Status {
  state: string;
  message?: { parts: { text?: string }[] };
}

export interface Call {
  headers: IncomingHttpHeaders;
  body: { statusUpdate?: { taskId: string; status: Status }; artifactUpdate?: object; status?: Status };
}

export interface Webhook {
  url: string;
  calls: Call[];
  /** What it was told, less duplicates. */
  told: () => string[];
  /** Waits for the call that tells this. */
  hears: (what: string) => Promise<Call>;
}

const gist = ({ body }: Call): string =>
  (body.statusUpdate?.status ?? body.status)?.state.replace('TASK_STATE_', '') ?? 'artifact';

/** A listener on loopback, with a path for each webhook. */
export class Webhooks {
  private readonly answers: ((call: Call, response: ServerResponse) => void)[] = [];
  private readonly server = createServer((request, response) => {
    const answer = this.answers[parseInt(request.url?.slice(1) ?? '')];
    void json(request).then((body) => answer?.({ headers: request.headers, body: body as Call['body'] }, response));
  });

  async start(): Promise<void> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
  }

  /** `answer` is given the number of the call, from 1. */
  add(answer: (response: ServerResponse, nth: number) => unknown = (response) => response.end()): Webhook {
    const calls: Call[] = [];
    const nth = this.answers.push((call, response) => answer(response, calls.push(call))) - 1;
    return {
      url: `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/${nth}-secret-path`,
      calls,
      told: () => calls.map(gist).filter((one, i, all) => one !== all[i - 1]),
      hears: (what) => until(`a webhook is told ${what}`, () => calls.find((call) => gist(call) === what)),
    };
  }

  close(): void {
    this.server.close().closeAllConnections();
  }
}
