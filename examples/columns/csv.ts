import { readFile, stat } from 'node:fs/promises';

const MAX_BYTES = 16 << 20;

const permanent = (message: string): Error => Object.assign(new Error(message), { retryable: false });

/** The rows of a file with commas between its fields, as RFC 4180 has them. Blank lines are left out. */
export async function readCsv(file: string): Promise<string[][]> {
  const found = await stat(file).catch(() => undefined);
  if (!found?.isFile()) throw permanent(`${file} is not a file`);
  if (found.size > MAX_BYTES) throw permanent(`${file} is larger than 16 MiB`);
  const text = new TextDecoder().decode(await readFile(file));
  const rows: string[][] = [];
  let row: string[] = [];
  for (const [, quoted, plain = '', end] of text.matchAll(/(?:"([^"]*(?:""[^"]*)*)"|([^,\r\n]*))(,|\r\n?|\n|$)/g)) {
    row.push((quoted?.replaceAll('""', '"') ?? plain).trim());
    if (end === ',') continue;
    if (row.some((field) => field !== '')) rows.push(row);
    row = [];
  }
  if (rows.length < 2) throw permanent(`${file} needs a header and at least one row`);
  return rows;
}
