import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { connectionFile, type Connection } from '../connection.js';

const address = z.object({ password: z.string(), port: z.number().optional() });

/** What stays the same from one run to the next, so that clients and workers can reconnect. */
const identitySchema = z.object({
  format: z.literal(1),
  token: z.string(),
  nats: address,
  redis: address,
  /** What `--port 0` took last time. */
  free_port: z.number().optional(),
});

export type Identity = z.infer<typeof identitySchema>;

const identityFile = (data: string): string => join(data, 'identity.json');
const secret = (): string => randomBytes(24).toString('hex');

export function createFolder(data: string): void {
  const created = mkdirSync(data, { recursive: true, mode: 0o700 });
  // It holds secrets, and by default lies in the user's project.
  if (created) writeFileSync(join(data, '.gitignore'), '*\n');
}

export function readIdentity(data: string): Identity {
  const file = identityFile(data);
  if (!existsSync(file))
    return { format: 1, token: secret(), nats: { password: secret() }, redis: { password: secret() } };
  const text = readFileSync(file, 'utf8');
  try {
    return identitySchema.parse(JSON.parse(text));
  } catch (cause) {
    throw new Error(`${file} is damaged, or from a later version. Deleting it changes the token and keeps the tasks`, {
      cause,
    });
  }
}

export function writeIdentity(data: string, identity: Identity): void {
  replaceFile(identityFile(data), identity);
}

export function writeConnection(data: string, connection: Connection): void {
  replaceFile(connectionFile(data), connection);
}

function replaceFile(file: string, content: object): void {
  writeFileSync(`${file}.new`, `${JSON.stringify(content, null, 2)}\n`, { mode: 0o600, flush: true });
  renameSync(`${file}.new`, file);
}
