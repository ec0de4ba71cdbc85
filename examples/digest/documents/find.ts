import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { PermanentError } from '../shapes.js';
import { isDigest } from './digest-file.js';
import { describeError } from './read.js';

const DOCUMENT = /\.(md|markdown|txt|text)$/i;
const collator = new Intl.Collator('en', { numeric: true });

/** `2.md` comes before `10.md`, and no two different paths are equal. */
const compare = (a: string, b: string): number => collator.compare(a, b) || Number(a > b) - Number(a < b);

/** The documents under a folder that come after a given one, in order. */
export async function findDocuments(folder: string, after = ''): Promise<string[]> {
  const paths = await walk(folder, '').catch((error: unknown) => {
    throw new PermanentError(`The folder ${folder} cannot be read: ${describeError(error)}`);
  });
  const documents: string[] = [];
  for (const path of paths.filter((each) => compare(each, after) > 0).sort(compare)) {
    if (!(await isDigest(join(folder, path)))) documents.push(path);
  }
  return documents;
}

/** A folder that is not entered is listed as if it were a document, so that its reader reports it. */
async function walk(root: string, folder: string): Promise<string[]> {
  const found: string[][] = [];
  for (const entry of await readdir(join(root, folder), { withFileTypes: true })) {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    const path = join(folder, entry.name);
    if (entry.isDirectory()) found.push(await walk(root, path).catch(() => [path]));
    else if (DOCUMENT.test(path) || (entry.isSymbolicLink() && (await isFolder(join(root, path))))) found.push([path]);
  }
  return found.flat();
}

function isFolder(path: string): Promise<boolean> {
  return stat(path).then(
    (stats) => stats.isDirectory(),
    () => false,
  );
}
