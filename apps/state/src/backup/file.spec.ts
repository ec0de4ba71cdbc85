import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import type { Entry } from './entries.js';
import { readBackup, textOf } from './file.js';

const HEADER = { format: 1, partitions: 8, created_at: '2026-01-01T00:00:00.000Z' };
const [TENANT, ADDRESS] = ['a'.repeat(32), 'b'.repeat(64)];
const ENTRIES: Entry[] = [
  ['HSET', 'handbrain:{0}:tree:x', 'task', '"\n\r\u2028 团队 🙂"'],
  ['DEL', 'handbrain:{0}:tree:y'],
  ['CHUNK', `${TENANT}/uploads/${ADDRESS}.json`, 'e30='],
];

const written = (entries: Entry[]) => text(textOf(HEADER, Readable.from([entries])));
const whole = await written(ENTRIES);

async function read(...pieces: Buffer[]) {
  const entries: Entry[] = [];
  return { header: await readBackup(Readable.from(pieces), (entry) => void entries.push(entry)), entries };
}

function sealed(header: object, ...lines: unknown[]): Buffer {
  const all = [{ handbrain: 'backup', version: 1, ...HEADER, ...header }, ...lines];
  const body = all.map((line) => `${JSON.stringify(line)}\n`).join('');
  return gzipSync(`${body}["END","${createHash('sha256').update(body).digest('hex')}"]\n`);
}

test('it reads what it wrote, however the bytes are cut', async () => {
  const bytes = [...gzipSync(whole, { level: 0 })].map((byte) => Buffer.of(byte));
  expect(await read(...bytes)).toEqual({ header: HEADER, entries: ENTRIES });
});

test('a large write becomes several lines, and no pair is parted', async () => {
  const words = ['a', 'b', 'c'].flatMap((field) => [field, field.repeat(600_000)]);
  const { entries } = await read(gzipSync(await written([['HSET', 'handbrain:x', ...words]])));
  expect(entries).toEqual([0, 2, 4].map((at) => ['HSET', 'handbrain:x', ...words.slice(at, at + 2)]));
});

test('it refuses a file that is cut anywhere, before or after it was compressed', async () => {
  const bytes = gzipSync(whole);
  for (let size = 0; size < bytes.length; size += 7)
    await expect(read(bytes.subarray(0, size))).rejects.toThrow('cut short');
  for (const size of [whole.lastIndexOf('["END"'), whole.length - 1])
    await expect(read(gzipSync(whole.slice(0, size)))).rejects.toThrow('cut short');
});

const flipped = gzipSync(whole).map((byte, nth) => (nth === 150 ? byte ^ 1 : byte)) as Buffer;

test.each([
  ['a flipped bit', flipped, 'is damaged'],
  ['an edit', gzipSync(whole.replace('tree:y', 'tree:z')), 'does not match its checksum'],
  ['a second backup after the first', gzipSync(whole + whole), 'goes on after its end'],
  ['plain text', Buffer.from(whole), 'not a backup of Handbrain'],
  ["another program's gzip", gzipSync('{"version":1}\n'), 'not a backup of Handbrain'],
  ['a newer layout', sealed({ version: 2, partitions: 'many' }), 'has version 2, but this release reads up to 1'],
  ['newer records', sealed({ format: 3 }), 'has format 3, but this release reads up to 2'],
  ['no partitions', sealed({ partitions: 0 }), 'first line is not a header'],
])('it refuses %s', async (_, bytes, message) => {
  await expect(read(bytes)).rejects.toThrow(message);
});

test.each([
  [['CHUNK', `../${TENANT}/${ADDRESS}`, '']],
  [['CHUNK', `${TENANT}/../${ADDRESS}`, '']],
  [['CHUNK', `/${TENANT}/uploads/${ADDRESS}`, '']],
  [['CHUNK', `${TENANT}/uploads/${ADDRESS}/../../../x`, '']],
  [['SET', 'another:key', '1']],
  [['DEL', 'handbrain:x', 'another:key']],
  [['RENAME', 'handbrain:x', 'another:key']],
  [['HSET', 'handbrain:x', 'field']],
  [['SET', 'handbrain:x', 1]],
])('it refuses the line %j', async (line) => {
  await expect(read(sealed({}, line))).rejects.toThrow('line 2 is not an entry');
});
