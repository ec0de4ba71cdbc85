import { execFileSync } from 'node:child_process';
import { chmod, mkdir, mkdtemp, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { publish } from './digest-file.js';
import { findDocuments } from './find.js';
import { readProse } from './read.js';
import { renderHeader } from './render.js';

let folder: string;
beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'handbrain-documents-'));
});
afterEach(() => rm(folder, { recursive: true }));

async function put(path: string, content: string | Buffer = 'Text.') {
  await mkdir(dirname(join(folder, path)), { recursive: true });
  await writeFile(join(folder, path), content);
  return join(folder, path);
}

const problemOf = async (path: string) => (await readProse(join(folder, path))).problem;

test('documents are listed in order, without hidden files, node_modules and earlier digests', async () => {
  for (const path of ['10.md', '2.TXT', '02.TXT', 'a/b/c.md', '.git/x.md', 'a/node_modules/x.md', 'x.png'])
    await put(path);
  await put('old.md', renderHeader(folder));
  expect(await findDocuments(folder)).toEqual(['02.TXT', '2.TXT', '10.md', 'a/b/c.md']);
  expect(await findDocuments(folder, '02.TXT')).toEqual(['2.TXT', '10.md', 'a/b/c.md']);
  await expect(findDocuments(join(folder, 'gone'))).rejects.toThrow('gone cannot be read: no such file');
});

test('whatever cannot be read is listed, and then gives its reason', async () => {
  await put('binary.txt', Buffer.from([65, 0, 66]));
  await put('large.md', 'x'.repeat(2 ** 21 + 1));
  await put('latin1.txt', Buffer.from('café', 'latin1'));
  await symlink('nowhere', join(folder, 'dangling.md'));
  await symlink('self.md', join(folder, 'self.md'));
  await symlink('.', join(folder, 'loop'));
  execFileSync('mkfifo', [join(folder, 'pipe.md')]);
  const problems = await Promise.all((await findDocuments(folder)).map(async (path) => [path, await problemOf(path)]));
  expect(Object.fromEntries(problems)).toEqual({
    'binary.txt': 'it is not UTF-8 text',
    'dangling.md': 'no such file or directory',
    'large.md': 'it is larger than 2 MiB',
    'latin1.txt': 'it is not UTF-8 text',
    loop: 'it leads to a folder, and links to folders are not followed',
    'pipe.md': 'it is not a regular file',
    'self.md': 'too many symbolic links encountered',
  });
});

// Root may read everything.
(process.getuid?.() === 0 ? test.skip : test)('a file or folder without permission gives that reason', async () => {
  await chmod(await put('secret.md'), 0);
  await mkdir(join(folder, 'private'), { mode: 0 });
  expect(await findDocuments(folder)).toEqual(['private', 'secret.md']);
  expect([await problemOf('private'), await problemOf('secret.md')]).toEqual([
    'permission denied',
    'permission denied',
  ]);
});

test('a BOM, CRLF and colour codes change nothing', async () => {
  const file = await put(
    'windows.md',
    '\ufeff---\r\ntitle: x\r\n\r\ntags: y\r\n---\r\n\x1b[32mOne\x1b[0m\r\nline.\r\n',
  );
  expect(await readProse(file)).toEqual({ text: 'One line.' });
});

test('publishing can be repeated', async () => {
  const out = join(folder, 'new', 'digest.md');
  await publish(out, `${renderHeader('文档')}first`, 'key');
  await publish(out, `${renderHeader('文档')}second`, 'key');
  expect(await readFile(out, 'utf8')).toBe(`${renderHeader('文档')}second`);
  expect(await readdir(dirname(out))).toEqual(['digest.md']);
});

test('publishing does not replace a file that is not a digest', async () => {
  const out = await put('mine.md', 'Mine.');
  await expect(publish(out, renderHeader(folder), 'key')).rejects.toThrow('is not an earlier digest');
  expect(await readFile(out, 'utf8')).toBe('Mine.');
  expect(await readdir(folder)).toEqual(['mine.md']);
});
