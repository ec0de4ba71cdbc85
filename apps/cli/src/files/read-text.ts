import { createReadStream } from 'node:fs';
import { MAX_FILE_BYTES } from '#contracts';

async function readBytes(source: AsyncIterable<Buffer>): Promise<Buffer> {
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of source) {
    if ((size += piece.length) > MAX_FILE_BYTES)
      throw new Error(`it is larger than the limit of ${MAX_FILE_BYTES} bytes`);
    pieces.push(piece);
  }
  return Buffer.concat(pieces);
}

/** Reads a UTF-8 file, or stdin for `-`, without its BOM. */
export async function readText(file: string): Promise<string> {
  try {
    const bytes = await readBytes(file === '-' ? process.stdin : createReadStream(file));
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const why = code === 'ERR_ENCODING_INVALID_ENCODED_DATA' ? 'it is not UTF-8. Save it in that encoding' : message;
    throw new Error(`Cannot read ${file === '-' ? 'stdin' : file}: ${why}`, { cause });
  }
}
