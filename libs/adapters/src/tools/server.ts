import { setTimeout as delay } from 'node:timers/promises';
import { ProtocolError, SdkHttpError, type RequestOptions } from '@modelcontextprotocol/client';
import {
  MAX_NAME_LENGTH,
  parseDuration,
  type Tool,
  type ToolCall,
  type ToolHandle,
  type ToolOutcome,
} from '#contracts';
import type { ToolServer } from '#sdk';
import { activeTrace, inSpan, news, note, spans } from '#telemetry/tracing';
import { PermanentError } from '../outside/permanent-error.js';
import { within } from '../outside/timeout.js';
import { Connection, type Progress } from './connection.js';

/** For a request that does no work of a tool's. */
const QUICK = 60_000;
const FAREWELL = 5000;
const PAUSE = { least: 100, most: 60_000, afterFault: 2000 };
const INVALID_PARAMS = -32602;

const isRefused = (error: unknown): error is ProtocolError =>
  error instanceof ProtocolError && error.code === INVALID_PARAMS;

/** One tool server, as all of an agent's runs on this worker share it. It connects again when it must. */
export class Server {
  private connecting?: Promise<Connection>;
  private readonly timeout: string;

  constructor(
    private readonly name: string,
    private readonly settings: ToolServer,
  ) {
    this.timeout = settings.timeout ?? '10m';
  }

  async list(signal: AbortSignal): Promise<Tool[]> {
    const tools = await this.use(`The tool server "${this.name}"`, (connection) =>
      connection.list(this.quick(signal)),
    ).catch(this.endIfHung(signal));
    return tools
      .map(({ name, description, inputSchema }) => ({
        name: `${this.name}:${name}`,
        description,
        input_schema: inputSchema,
      }))
      .filter(({ name }) => name.length <= MAX_NAME_LENGTH && !name.endsWith('*'));
  }

  call(call: ToolCall): Promise<ToolOutcome> {
    return inSpan(
      () => spans.mcpCall('client', call.tool),
      async () => {
        const outcome = await this.start(call);
        note(() => news.toolResult('error' in outcome || ('result' in outcome && outcome.result.is_error)));
        return outcome;
      },
    );
  }

  private start({ tool, args, idempotency_key, signal: outer, onProgress }: ToolCall): Promise<ToolOutcome> {
    const what = this.nameOf(tool);
    const timeout = parseDuration(this.timeout);
    const until = Date.now() + timeout;
    const _meta = { 'handbrain/idempotency_key': idempotency_key, ...activeTrace() };
    const params = { name: tool, arguments: args, _meta };
    return within(this.timeout, what, outer, (signal) =>
      this.use(what, async (connection) => {
        // Later than ours, which has the better words.
        const options: RequestOptions = {
          signal,
          timeout: timeout + 1000,
          onprogress: ({ message }) => message && onProgress(message),
        };
        const first = await connection.start(params, options);
        return this.outcomeOf(
          { server: this.name, tool, until },
          connection.isShared ? first : await this.waitHere(connection, first, signal),
        );
      }),
    ).catch(this.endIfHung(outer));
  }

  /** A server that is away may come back with its tasks, so only the timeout ends that. */
  async follow(handle: ToolHandle, { wait, signal }: { wait: boolean; signal: AbortSignal }): Promise<ToolOutcome> {
    const { id, tool, until } = handle;
    for (;;) {
      let fault = '';
      const now = await this.use('Its server', (connection) => this.look(connection, id, signal)).catch(
        (error: unknown) => {
          signal.throwIfAborted();
          fault = `. ${(error as Error).message}`;
          return { id, pause: PAUSE.afterFault };
        },
      );
      if ('id' in now && Date.now() >= until) {
        await this.cancel(handle, AbortSignal.timeout(FAREWELL)).catch(() => undefined);
        return { error: `${this.nameOf(tool)} took longer than its timeout of ${this.timeout}${fault}` };
      }
      if (!('id' in now) || !wait) return this.outcomeOf(handle, now);
      await rest(Math.min(now.pause, until - Date.now()), signal);
    }
  }

  cancel({ id, tool }: ToolHandle, signal: AbortSignal): Promise<void> {
    return this.use(this.nameOf(tool), (connection) =>
      connection.cancel(id, this.quick(signal)).catch((error: unknown) => {
        if (!isRefused(error)) throw error;
      }),
    );
  }

  private look(connection: Connection, id: string, signal: AbortSignal): Promise<Progress> {
    return connection.look(id, this.quick(signal)).catch((error: unknown) => {
      if (isRefused(error)) return { error: error.message };
      throw error;
    });
  }

  private async waitHere(connection: Connection, first: Progress, signal: AbortSignal): Promise<Progress> {
    let now = first;
    try {
      while ('id' in now) now = await rest(now.pause, signal).then(this.look.bind(this, connection, now.id, signal));
      return now;
    } finally {
      if ('id' in now) await connection.cancel(now.id, { timeout: FAREWELL }).catch(() => undefined);
    }
  }

  private outcomeOf(call: Omit<ToolHandle, 'id'>, now: Progress): ToolOutcome {
    if ('error' in now) return { error: `${this.nameOf(call.tool)} failed: ${now.error}` };
    return 'id' in now ? { handle: { ...call, id: now.id }, pause: now.pause } : now;
  }

  /** Whatever fails is told in the name of `what`. */
  private async use<T>(what: string, work: (connection: Connection) => Promise<T>, isAgain = false): Promise<T> {
    const connecting = (this.connecting ??= this.connect());
    let connection: Connection | undefined;
    try {
      return await work((connection = await connecting));
    } catch (error) {
      // A server that has restarted may speak another revision. An old one knows no session, and has done nothing.
      const isForgotten = error instanceof SdkHttpError && [400, 404].includes(error.status);
      if (this.connecting === connecting && (!connection || isForgotten)) this.connecting = undefined;
      if (isForgotten && connection?.transport.sessionId !== undefined && !isAgain) return this.use(what, work, true);
      const Failure = error instanceof PermanentError || isRefused(error) ? PermanentError : Error;
      throw new Failure(`${what} failed: ${causeOf(error, connection)}`, { cause: error });
    }
  }

  /** After a timeout, a program that answers nothing is ended, or every later call would wait for it too. */
  private endIfHung(signal: AbortSignal): (error: unknown) => Promise<never> {
    return async (error) => {
      const { cause } = error as Error;
      const hasAnswered = error instanceof PermanentError || cause instanceof ProtocolError;
      const connection = signal.aborted || hasAnswered ? undefined : await this.connecting?.catch(() => undefined);
      const timeout = Math.min(FAREWELL, parseDuration(this.timeout));
      if (connection?.program) await connection.list({ timeout }).catch(() => connection.client.close());
      throw error;
    };
  }

  private async connect(): Promise<Connection> {
    const connection = new Connection(this.settings);
    try {
      await connection.client.connect(connection.transport, this.quick());
    } catch (error) {
      await connection.client.close().catch(() => undefined);
      const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
      throw new (isMissing ? PermanentError : Error)(causeOf(error, connection));
    }
    const { connecting } = this;
    connection.client.onclose = () => {
      if (this.connecting === connecting) this.connecting = undefined;
    };
    return connection;
  }

  private quick(signal?: AbortSignal): RequestOptions {
    return { signal, timeout: Math.min(QUICK, parseDuration(this.timeout) + 1000) };
  }

  private nameOf(tool: string): string {
    return `The tool "${this.name}:${tool}"`;
  }
}

const rest = (pause: number, signal: AbortSignal): Promise<void> =>
  delay(Math.min(Math.max(pause, PAUSE.least), PAUSE.most), undefined, { signal });

/** A program that has ended has usually said why. */
function causeOf(error: unknown, connection?: Connection): string {
  const words = connection && !connection.client.transport && connection.program?.lastWords.trim();
  return `${(error as Error).message}${words ? `\n${words}` : ''}`;
}
