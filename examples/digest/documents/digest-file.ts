import { createReadStream, existsSync } from 'node:fs';
import { mkdir, rename, rm, stat, writeFile } from 'node:fs/promises';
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

/** Is safe to do twice, as a worker can die after a step has acted and before it is stored. */
export async function publish(out: string, digest: string, key: string): Promise<void> {
  // The draft lies beside the digest, so that one atomic rename puts it in place.
  const draft = join(dirname(out), `.digest-${key}.draft`);
  await mkdir(dirname(out), { recursive: true });
  try {
    await writeFile(draft, digest, { flush: true });
    await assertReplaceable(out);
    await rename(draft, out);
  } finally {
    await rm(draft, { force: true });
  }
}
