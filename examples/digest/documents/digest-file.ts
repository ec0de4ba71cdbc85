import { createReadStream, existsSync } from 'node:fs';
import { appendFile, mkdir, rename, rm, stat, truncate } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { PermanentError } from '../shapes.js';
import { MARKER } from './render.js';

export async function isDigest(file: string): Promise<boolean> {
  try {
    // Opening a pipe would wait for its writer.
    if (!(await stat(file)).isFile()) return false;
    return (await text(createReadStream(file, { end: 2 * MARKER.length }))).startsWith(MARKER);
  } catch {
    return false;
  }
}

export async function assertReplaceable(out: string): Promise<void> {
  if (!existsSync(out) || (await isDigest(out))) return;
  throw new PermanentError(`${out} exists and is not an earlier digest. Move it, or name another file to write.`);
}

/** It lies beside the digest, so that publishing it is one atomic rename. */
export function draftOf(out: string, rootId: string): string {
  return join(dirname(out), `.digest-${rootId}.draft`);
}

/** Replaces all that follows `offset`, and returns the new length. */
export async function writeAt(draft: string, offset: number, part: string): Promise<number> {
  await mkdir(dirname(draft), { recursive: true });
  await (offset === 0 ? rm(draft, { force: true }) : truncate(draft, offset));
  await appendFile(draft, part, { flush: true });
  return offset + Buffer.byteLength(part);
}

export async function publish(draft: string, out: string): Promise<void> {
  // An earlier try got as far as the rename.
  if (!existsSync(draft) && (await isDigest(out))) return;
  await assertReplaceable(out);
  await rename(draft, out);
}
