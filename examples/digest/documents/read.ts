import { isUtf8 } from 'node:buffer';
import { access, constants, readFile, stat } from 'node:fs/promises';
import { getSystemErrorMap, stripVTControlCharacters } from 'node:util';
import { markdownProse, plainProse } from './prose.js';

const MAX_MEBIBYTES = 2;

/** A document's prose as plain text with a line for each paragraph, or why there is none to be had. */
export async function readProse(file: string): Promise<{ text: string; problem?: string }> {
  try {
    const prose = /\.(md|markdown)$/i.test(file) ? markdownProse : plainProse;
    return { text: prose(await readText(file)).join('\n') };
  } catch (error) {
    return { text: '', problem: describeError(error) };
  }
}

async function readText(file: string): Promise<string> {
  await access(file, constants.R_OK);
  const stats = await stat(file);
  if (stats.isDirectory()) throw new Error('it leads to a folder, and links to folders are not followed');
  if (!stats.isFile()) throw new Error('it is not a regular file');
  if (stats.size > MAX_MEBIBYTES * 2 ** 20) throw new Error(`it is larger than ${MAX_MEBIBYTES} MiB`);
  const bytes = await readFile(file);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error('it is not UTF-8 text');
  return stripVTControlCharacters(new TextDecoder().decode(bytes)).replace(/\r\n?/g, '\n');
}

/** Such as "permission denied", without the code and the path that Node adds. */
export function describeError(error: unknown): string {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? message;
}
