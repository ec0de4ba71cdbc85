import { createReadStream } from 'node:fs';
import { open, realpath, rm, stat, writeFile, type FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname } from 'node:path';
import { Readable, type Writable } from 'node:stream';
import { cannot, isSpecial, partIn, replaceFile } from '../files/replace.js';

const PIECE_BYTES = 1 << 16;

/** It holds users' data and webhooks' credentials. */
const createPrivate = (path: string): Promise<FileHandle> => open(path, 'wx+', 0o600);

export async function writeTo<T>(file: string, write: (stream: Writable) => Promise<T>): Promise<T> {
  if (file !== '-') return toFile(file, write).catch(cannot(`write ${file}`));
  if (process.stdout.isTTY) throw new Error('A terminal would damage the backup. Redirect stdout, and use no -t');
  return write(process.stdout).catch(cannot('write to stdout'));
}

async function toFile<T>(file: string, write: (stream: Writable) => Promise<T>): Promise<T> {
  if (await isSpecial(file)) return write((await open(file, 'w')).createWriteStream());
  const result = await replaceFile(file, async (partial) => {
    const written = await write((await createPrivate(partial)).createWriteStream());
    await sync(partial);
    return written;
  });
  await sync(dirname(await realpath(file)));
  return result;
}

async function sync(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}

/** `read` gives the same bytes each time, so that they can be checked before any is used. */
export async function readFrom<T>(file: string, use: (read: () => Readable) => Promise<T>): Promise<T> {
  if (file === '-' && process.stdin.isTTY) throw new Error('Redirect stdin from the backup, and use no -t');
  const handle = await openSeekable(file).catch(cannot(`read ${file === '-' ? 'stdin' : file}`));
  return use(() => Readable.from(piecesOf(handle))).finally(() => handle.close());
}

/** What can be read only once is kept in a file with no name, which goes with the process. */
async function openSeekable(file: string): Promise<FileHandle> {
  if (file !== '-' && (await stat(file)).isFile()) return open(file);
  const path = partIn(tmpdir());
  const handle = await createPrivate(path).catch(cannot(`keep the backup in ${tmpdir()}, which TMPDIR can change`));
  await rm(path);
  await writeFile(handle, file === '-' ? process.stdin : createReadStream(file));
  return handle;
}

/** A stream of the handle's own would close it. */
async function* piecesOf(handle: FileHandle): AsyncGenerator<Buffer> {
  for (let position = 0; ;) {
    const { buffer, bytesRead } = await handle.read({ buffer: Buffer.allocUnsafe(PIECE_BYTES), position });
    if (bytesRead === 0) return;
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}
