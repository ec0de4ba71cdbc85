import type { AgentCard, Task } from '@a2a-js/sdk';
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory, type Client } from '@a2a-js/sdk/client';
import { A2AError } from '@a2a-js/sdk/errors';
import { quoted } from '#contracts';
import { activeTrace, inSpan, spans } from '#telemetry/tracing';
import { Busy, failureOf, refusalIn } from '../outside/failures.js';
import { fetchFor, isOwn, type Endpoint } from '../outside/fetch.js';
import { PermanentError } from '../outside/permanent-error.js';
import { within } from '../outside/timeout.js';
import { readCard } from './card.js';
import { howToAllow } from './origins.js';

/** For what takes the remote no work to answer. */
const QUICK = '30s';
const CARD_HOLDS = 300_000;
/** With these, the status says more than any error of A2A's in the body. */
const PLAIN_STATUSES = [401, 403, 429, 503];

interface Connection {
  card: AgentCard;
  client: Client;
}

/** One remote agent, for all the tasks of a worker. */
export class Remote {
  /** For messages. */
  readonly name: string;
  private known?: Connection & { until: number };

  constructor(readonly endpoint: Endpoint) {
    this.name = `The agent at ${new URL(endpoint.url).origin}`;
  }

  async connect(outer?: AbortSignal): Promise<Connection> {
    if (this.known && performance.now() < this.known.until) return this.known;
    const card = await within(QUICK, this.name, outer, (signal) => readCard(this.endpoint, signal));
    const options = { fetchImpl: this.fetch, legacyCompat: { enabled: true } };
    const transports = [new JsonRpcTransportFactory(options), new RestTransportFactory(options)];
    const client = await new ClientFactory({ transports }).createFromAgentCard(card);
    this.known = { card, client, until: performance.now() + CARD_HOLDS };
    return this.known;
  }

  /** Gives nothing if the remote has no such task. */
  async get(id: string, outer: AbortSignal): Promise<Task | undefined> {
    const { client } = await this.connect(outer);
    const task = await within(QUICK, this.name, outer, (signal) =>
      this.call('GetTask', { task: id }, () => client.getTask({ tenant: '', id, historyLength: 1 }, { signal })).catch(
        (error: unknown) => {
          if (reasonOf(error) !== 'TASK_NOT_FOUND') throw this.explain(error);
          return undefined;
        },
      ),
    );
    if (task && task.id !== id) throw this.malformed(`asked for task ${quoted(id)}, it gave ${quoted(task.id)}`);
    return task;
  }

  /** Resolves also if nothing is left to cancel, or the remote never will. */
  async cancel(id: string, outer: AbortSignal): Promise<void> {
    const { client } = await this.connect(outer);
    await within(QUICK, this.name, outer, (signal) =>
      this.call('CancelTask', { task: id }, () =>
        client.cancelTask({ tenant: '', id, metadata: undefined }, { signal }),
      ).catch((error: unknown) => {
        if (!reasonOf(error)) throw this.explain(error);
      }),
    );
  }

  /** Gives a call its span. That of a stream ends with its first answer. */
  call<T>(method: string, ids: { task?: string; message?: string }, send: () => Promise<T>): Promise<T> {
    return inSpan(() => spans.a2aCall(method, this.endpoint.url, ids), send);
  }

  malformed(how: string): Error {
    return new Error(`${this.name} gave a malformed answer: ${how}`);
  }

  /** Puts what the SDK threw into words, and says whether to try again. */
  explain(error: unknown): Error {
    // The remote may have moved.
    this.known = undefined;
    const { name, message, cause } = error as Error;
    if (error instanceof Busy || error instanceof PermanentError) return error;
    // The SDK reads an answer with few checks.
    if (['SyntaxError', 'TypeError'].includes(name) || /^Invalid (response|\w+Response|JSON-RPC)/.test(message))
      return this.malformed(message);
    const said = cause instanceof A2AError ? cause : error;
    if (!(said instanceof A2AError)) return new Error(`${this.name} failed: ${message}`, { cause: error });
    const code = reasonOf(said);
    return Object.assign(new (code ? PermanentError : Error)(`${this.name} answered: ${said.message}`), { code });
  }

  private readonly fetch: typeof fetch = async (url, init) => {
    const sent = { ...Object.fromEntries(new Headers(init?.headers)), ...activeTrace() };
    const response = await fetchFor(this.endpoint)(url, { ...init, headers: sent });
    const { ok, status, headers } = response;
    if (ok || (headers.get('content-type')?.includes('json') && !PLAIN_STATUSES.includes(status))) return response;
    const { origin } = new URL(url as string);
    const withheld = !isOwn(this.endpoint, origin) && Object.keys(this.endpoint.headers ?? {}).length > 0;
    const hint = withheld ? ` (the file's headers are not sent there, unless you ${howToAllow(origin)})` : '';
    throw failureOf(response, `${await refusalIn(response, origin)}${hint}`);
  };
}

/** Why the remote refuses a request. There is none for a fault of its own. */
function reasonOf(error: unknown): string | undefined {
  if (!(error instanceof A2AError)) return undefined;
  if (!['INTERNAL_ERROR', 'INVALID_AGENT_RESPONSE'].includes(error.reason)) return error.reason;
  // An error over HTTP+JSON need not name its reason.
  const { statusCode = 500 } = error as { statusCode?: number };
  if (statusCode >= 500) return undefined;
  return statusCode === 404 ? 'TASK_NOT_FOUND' : 'INVALID_PARAMS';
}
