import { Agent, request, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import type { SessionEvent } from '#contracts';
import type { History, Reading, Seen } from '../history.js';

const agent = new Agent({ keepAlive: true, timeout: 30_000 });
const PAUSE = 200;
/** A gateway says something on a stream every 10 s. */
const SILENCE = 12_000;

/** What all clients share. */
export interface World {
  ports: number[];
  /** How long a client waits for a gateway before it tries the other. */
  patience: number;
  history: History;
  /** Aborts when it is time to give up. */
  signal: AbortSignal;
}

interface Sending {
  body?: unknown;
  key?: string;
  cursor?: string;
  /** How long the gateway was asked to wait. */
  wait?: number;
  /** The statuses of 400 and above that are an answer. Of an earlier attempt, nothing may be in doubt for a 429. */
  refusals?: number[];
}

/** A careful client: it repeats a request under one key, on the other gateway, until it has an answer. */
export class Caller {
  /** It waits twice as long after each silence in a row, or its repeats would swamp a slow mesh. */
  private silences = 0;

  constructor(
    private readonly world: World,
    private readonly token: string,
    private gateway = 0,
  ) {}

  /** Gives nothing for a refusal that was foreseen. */
  async call<Body>(method: string, path: string, sending: Sending = {}): Promise<Body | undefined> {
    for (let inDoubt = false; ; inDoubt = true) {
      try {
        const response = await this.send(method, path, sending);
        const [status = 0, body] = [response.statusCode, await text(response)];
        if (status < 300) return JSON.parse(body) as Body;
        if (sending.refusals?.includes(status) && !(status === 429 && inDoubt)) return undefined;
        this.noteIfOdd(`${method} ${path}`, status, body);
      } catch {
        // The connection broke, or the gateway was silent.
      }
      await this.turnAway();
    }
  }

  async get<Body>(path: string, wait?: number): Promise<Body> {
    return (await this.call<Body>('GET', path, { wait })) as Body;
  }

  /** Reads a stream into `reading`, and resumes it by cursor, until `hear` returns true. */
  async follow(path: string, reading: Reading, hear: (event: SessionEvent) => boolean): Promise<void> {
    for (let cursor: string | undefined, isFirst = true; ; isFirst = false) {
      if (!isFirst) await this.turnAway();
      const events: SessionEvent[] = [];
      const parser = createParser({ onEvent: ({ data }) => events.push(JSON.parse(data) as SessionEvent) });
      try {
        const response = await this.send('GET', path, { cursor });
        if (response.statusCode !== 200) {
          this.noteIfOdd(`GET ${path} after ${cursor ?? 'nothing'}`, response.statusCode ?? 0, await text(response));
          continue;
        }
        if (cursor) reading.resumed++;
        for await (const chunk of response.setTimeout(SILENCE).setEncoding('utf8')) {
          parser.feed(chunk as string);
          for (const event of events.splice(0)) {
            cursor = event.cursor;
            reading.events.push(seenIn(event));
            if (hear(event)) return;
          }
        }
      } catch {
        // As above.
      }
    }
  }

  private noteIfOdd(asked: string, status: number, body: string): void {
    if (status === 429 || status === 503) return;
    this.world.history.surprises.push({ at: Date.now(), what: `${asked} got ${status} ${body}` });
  }

  private async turnAway(): Promise<void> {
    this.gateway++;
    await delay(PAUSE, undefined, { signal: this.world.signal });
  }

  private send(method: string, path: string, { body, key, cursor, wait = 0 }: Sending): Promise<IncomingMessage> {
    const { ports, patience, signal } = this.world;
    const headers = {
      authorization: `Bearer ${this.token}`,
      ...(body !== undefined && { 'content-type': 'application/json' }),
      ...(key && { 'idempotency-key': key }),
      ...(cursor && { 'last-event-id': cursor }),
    };
    const port = ports[this.gateway % ports.length];
    const timeout = wait + patience * 2 ** Math.min(this.silences, 3);
    return new Promise((resolve, reject) => {
      const sent = request({ host: '127.0.0.1', port, method, path, headers, agent, signal, timeout });
      sent.on('response', (response) => {
        this.silences = 0;
        resolve(response);
      });
      sent.on('timeout', () => {
        this.silences++;
        sent.destroy();
      });
      sent.on('error', reject).end(JSON.stringify(body));
    });
  }
}

function seenIn(event: SessionEvent): Seen {
  const { type, cursor, timestamp, task_id, run_id } = event;
  const run = run_id ? Number(run_id.split('.r')[1]) : undefined;
  const seen = { seq: parseInt(cursor), type, at: Date.parse(timestamp), task_id: task_id ?? undefined, run };
  if (event.type === 'gap') return { ...seen, detail: event.detail.includes('output') ? 'output' : 'events' };
  if (event.type === 'output') return { ...seen, detail: event.text };
  if (event.type === 'run.ended') return { ...seen, detail: event.outcome };
  return { ...seen, detail: 'reason' in event ? event.reason?.code : undefined };
}
