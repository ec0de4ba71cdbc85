import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { createClient, type Client } from '#sdk';

/** What `handbrain up` writes into its data folder. */
export interface Connection {
  url: string;
  token: string;
  nats_url: string;
  pids: { nats: number; redis: number };
}

export const DEFAULT_DATA = '.handbrain';

/** Long enough for a gateway to restart, and short enough for someone who mistyped a URL. */
const RETRY_FOR = '5s';

export const connectionFile = (data: string): string => join(data, 'connection.json');

export async function readConnection(data: string): Promise<Connection> {
  const file = connectionFile(data);
  try {
    return JSON.parse(await readFile(file, 'utf8')) as Connection;
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    if (code !== 'ENOENT') throw new Error(`Cannot read ${file}: ${message}`, { cause });
    throw new Error(
      `No mesh found: there is no ${file}. Start one with "handbrain up", or name its folder with --data`,
      {
        cause,
      },
    );
  }
}

/** Finds the mesh in the folder given, else through HANDBRAIN_URL and HANDBRAIN_TOKEN, else in the default folder. */
export async function connect(data: string | undefined): Promise<Client> {
  // `fetch` parses with WebAssembly, and to optimise that takes longer than most commands do.
  setFlagsFromString('--liftoff-only');
  if (data === undefined && process.env.HANDBRAIN_URL) return createClient({ retry_for: RETRY_FOR });
  const { url, token } = await readConnection(data ?? DEFAULT_DATA);
  return createClient({ url, token, retry_for: RETRY_FOR });
}
