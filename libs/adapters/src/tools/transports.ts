import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { isJSONRPCRequest, StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { ToolServer } from '#sdk';
import { environment } from '../environment.js';
import { fetchFor, type Endpoint } from '../fetch.js';

const MAX_TAIL_LENGTH = 1000;

export interface Way {
  transport: Transport;
  onConnected?: () => void;
  /** The end of what a program has written to stderr. */
  lastWords?: string;
}

export function wayTo(server: ToolServer): Way {
  return 'url' in server ? { transport: new HttpTransport(server) } : wayToProgram(server);
}

function wayToProgram({
  command: [command = '', ...args],
  env = [],
  cwd,
}: Extract<ToolServer, { command: unknown }>): Way {
  const variables = environment(env) as Record<string, string>;
  const transport = new StdioClientTransport({ command, args, cwd, env: variables, stderr: 'pipe' });
  const way: Way = {
    transport,
    onConnected: () => leaveWithWorker(Reflect.get(transport, '_process') as ChildProcess),
  };
  transport.stderr?.on(
    'data',
    (chunk) => (way.lastWords = `${way.lastWords ?? ''}${String(chunk)}`.slice(-MAX_TAIL_LENGTH)),
  );
  return way;
}

/** An idle server keeps neither a worker nor a user's test from ending. The SDK has no setting for that. */
function leaveWithWorker(child: ChildProcess): void {
  for (const handle of [child, ...child.stdio] as (Socket | null)[]) handle?.unref();
  const end = (): void => void child.kill();
  process.setMaxListeners(process.getMaxListeners() + 1).once('exit', end);
  child.once('exit', () => process.setMaxListeners(process.getMaxListeners() - 1).off('exit', end));
}

class HttpTransport extends StreamableHTTPClientTransport {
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
