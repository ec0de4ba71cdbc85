import { once } from 'node:events';
import { accessSync } from 'node:fs';
import type { Socket } from 'node:net';
import {
  isJSONRPCRequest,
  ReadBuffer,
  serializeMessage,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { withoutSecrets } from '#contracts';
import { ProcessGroup } from '../command/process-group.js';
import { environment } from '../fields/environment.js';
import { fetchFor, type Endpoint } from '../outside/fetch.js';

const MAX_TAIL_LENGTH = 1000;

/**
 * The SDK's own ends only the process that it started, which is often a launcher such as `npx`, and leaves even that
 * when the worker is killed. This has the members by which the SDK knows its own: it then asks a copy for the
 * revision, as some old servers die of that question.
 */
export class ProgramTransport implements Transport {
  readonly stderr = null;
  readonly pid = null;
  onclose?: () => void;
  onmessage?: Transport['onmessage'];
  /** The end of what the program has written to stderr. */
  lastWords = '';
  private group?: ProcessGroup;
  private closed?: Promise<void>;

  constructor(readonly _serverParams: { command: string; args: string[]; cwd?: string; env?: string[] }) {}

  async start(): Promise<void> {
    const { command, args, cwd, env = [] } = this._serverParams;
    // Or its absence would be told as that of the program.
    if (cwd) accessSync(cwd);
    const group = (this.group = new ProcessGroup(command, args, { cwd, env: environment(env) }));
    const { leader } = group;
    this.closed = new Promise((resolve) => leader.once('close', resolve)).then(() => {
      group.kill();
      this.onclose?.();
    });
    await once(leader, 'spawn');
    const buffer = new ReadBuffer();
    leader.stdin.on('error', () => undefined);
    leader.stdout.on('data', (chunk: Buffer) => this.hear(buffer, chunk));
    leader.stderr.setEncoding('utf8').on('data', (text: string) => this.note(text));
    // An idle server keeps neither a worker nor a user's test from ending.
    for (const handle of [leader, ...leader.stdio] as Socket[]) handle.unref();
  }

  send(message: JSONRPCMessage): Promise<void> {
    this.group?.leader.stdin.write(serializeMessage(message));
    return Promise.resolve();
  }

  async close(): Promise<void> {
    this.group?.leader.stdin.end();
    this.group?.terminate();
    await this.closed;
  }

  _dispose(): Promise<void> {
    return this.close();
  }

  private hear(buffer: ReadBuffer, chunk: Buffer): void {
    try {
      buffer.append(chunk);
    } catch (error) {
      this.note((error as Error).message);
      void this.close();
    }
    for (;;) {
      try {
        const message = buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Many servers log to stdout too.
      }
    }
  }

  private note(text: string): void {
    this.lastWords = withoutSecrets(this.lastWords + text).slice(-MAX_TAIL_LENGTH);
  }
}

export class HttpTransport extends StreamableHTTPClientTransport {
  constructor(endpoint: Endpoint) {
    const send = fetchFor(endpoint);
    super(new URL(endpoint.url), {
      // An old server's standing stream has nothing that a run waits for.
      fetch: (url, init) =>
        init?.method === 'GET' && !new Headers(init.headers).has('last-event-id')
          ? Promise.resolve(new Response(null, { status: 405 }))
          : send(url, init),
    });
  }

  /** The SDK would wait out the timeout of a request whose stream has ended. It drops a second answer. */
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport['send']>): Promise<void> {
    const onRequestStreamEnd = (): void => {
      options?.onRequestStreamEnd?.();
      const error = { code: -32000, message: 'It closed the connection without an answer' };
      if (isJSONRPCRequest(message)) this.onmessage?.({ jsonrpc: '2.0', id: message.id, error });
    };
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}
