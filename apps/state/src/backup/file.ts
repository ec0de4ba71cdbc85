import { createHash } from 'node:crypto';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { z } from 'zod';
import { assertReadable } from '#contracts';
import { isEntry, shortened, type Entry } from './entries.js';

// A backup is JSON lines in gzip: a header, the entries, and the SHA-256 of all that as `["END", hash]`.

/** The version of this layout. That of the records in it is `format`. */
const VERSION = 1;
const MAX_LINE_BYTES = 64 << 20;

const opening = z.object({ handbrain: z.literal('backup'), version: z.int().min(1) });
const headerSchema = z.object({
  format: z.int().min(1),
  partitions: z.int().min(1).max(256),
  created_at: z.iso.datetime(),
});

export type Header = z.infer<typeof headerSchema>;

const endOf = (digest: string): string => `${JSON.stringify(['END', digest])}\n`;

export async function* textOf(header: Header, batches: AsyncIterable<Entry[]>): AsyncGenerator<string> {
  const hash = createHash('sha256');
  const written = (lines: object[]): string => {
    const text = lines.map((line) => `${JSON.stringify(line)}\n`).join('');
    hash.update(text);
    return text;
  };
  yield written([{ handbrain: 'backup', version: VERSION, ...header }]);
  for await (const entries of batches) if (entries.length > 0) yield written(entries.flatMap(shortened));
  yield endOf(hash.digest('hex'));
}

const FOREIGN = 'The file is not a backup of Handbrain, which is gzip as "handbrain backup" wrote it';
const CUT_SHORT = 'The backup is cut short: its end is missing';
const damaged = (how: string): Error => new Error(`The backup is damaged: ${how}`);

/** Hands each entry over, and resolves only if the file is whole. */
export async function readBackup(bytes: Readable, take: (entry: Entry) => Promise<void> | void): Promise<Header> {
  const hash = createHash('sha256');
  let header: Header | undefined;
  let [number, ended] = [0, false];
  try {
    for await (const line of linesOf(pipeline(bytes, createGunzip(), () => undefined))) {
      const value = parse(line);
      number += 1;
      if (ended) throw damaged('it goes on after its end');
      if (!header) header = headerIn(value);
      else if (isEntry(value)) await take(value);
      else if (!Array.isArray(value) || value[0] !== 'END') throw damaged(`line ${number} is not an entry`);
      else if (line.toString() === endOf(hash.copy().digest('hex'))) ended = true;
      else throw damaged('it does not match its checksum');
      hash.update(line);
    }
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    if (code === 'Z_BUF_ERROR') throw new Error(CUT_SHORT, { cause });
    if (!code?.startsWith('Z_')) throw cause;
    throw /header|method/.test(message) && !header ? new Error(FOREIGN) : damaged(`gzip says "${message}"`);
  }
  if (!header || !ended) throw new Error(header ? CUT_SHORT : FOREIGN);
  return header;
}

function headerIn(value: unknown): Header {
  const { version } = opening.safeParse(value).data ?? {};
  if (!version) throw new Error(FOREIGN);
  if (version > VERSION)
    throw new Error(`The backup has version ${version}, but this release reads up to ${VERSION}. Upgrade Handbrain.`);
  const header = headerSchema.safeParse(value).data;
  if (!header) throw damaged('its first line is not a header');
  assertReadable(header.format, 'The data in the backup');
  return header;
}

function parse(line: Buffer): unknown {
  try {
    return JSON.parse(line.toString());
  } catch {
    return undefined;
  }
}

/** Each with its end. `readline` has no limit, and in later Nodes also ends a line at characters that JSON may hold. */
async function* linesOf(pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let [held, size] = [[] as Buffer[], 0];
  for await (let piece of pieces) {
    for (let end; (end = piece.indexOf('\n') + 1) > 0; piece = piece.subarray(end)) {
      yield Buffer.concat([...held, piece.subarray(0, end)]);
      [held, size] = [[], 0];
    }
    held.push(piece);
    if ((size += piece.length) > MAX_LINE_BYTES) throw new Error(FOREIGN);
  }
}
