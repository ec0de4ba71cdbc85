import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';

/** Reads a UTF-8 file, or stdin for `-`, without its BOM. */
export async function readText(file: string): Promise<string> {
  try {
    const bytes = await (file === '-' ? buffer(process.stdin) : readFile(file));
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const why = code === 'ERR_ENCODING_INVALID_ENCODED_DATA' ? 'it is not UTF-8. Save it in that encoding' : message;
    throw new Error(`Cannot read ${file === '-' ? 'stdin' : file}: ${why}`, { cause });
  }
}
