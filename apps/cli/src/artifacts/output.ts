import { writeFile } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { cannot, isSpecial, replaceFile } from '../files/replace.js';
import { stopSignal, unlessAborted } from '../hosting/signals.js';
import { safeText } from '../terminal/text.js';

type Bytes = AsyncIterable<Uint8Array>;

export async function toStdout(bytes: Bytes): Promise<void> {
  const { stdout } = process;
  await pipeline(stdout.isTTY ? asSafeText(bytes) : bytes, stdout, { end: false }).catch((error: unknown) => {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA')
      throw new Error('The artifact is not UTF-8 text. Save it with --out FILE, or pipe it', { cause: error });
    // A reader such as `head` has seen enough.
    if (code !== 'EPIPE') throw error;
  });
}

async function* asSafeText(bytes: Bytes): AsyncGenerator<string> {
  const utf8 = new TextDecoder('utf-8', { fatal: true });
  for await (const piece of bytes) yield safeText(utf8.decode(piece, { stream: true }));
  yield utf8.decode();
}

export async function toFile(bytes: Bytes, file: string): Promise<void> {
  const writing = (await isSpecial(file))
    ? writeFile(file, bytes)
    : replaceFile(file, (partial, mode) =>
        unlessAborted(writeFile(partial, bytes, { mode, flush: true }), stopSignal()),
      );
  await writing.catch(cannot(`write ${file}`));
}
