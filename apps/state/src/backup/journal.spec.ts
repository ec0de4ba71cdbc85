import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { JOURNALING } from './journal.js';

/** These change a string or a list, which the journal then notes whole. */
const ON_WHOLE_KEYS = ['APPEND', 'GETDEL', 'INCR', 'LTRIM', 'RPUSH', 'SET'];

test("the journal knows each command of state's scripts, and no transaction goes around it", () => {
  const root = fileURLToPath(new URL('..', import.meta.url));
  const files = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((name) =>
    /^(?!backup).*(?<!spec)\.ts$/.test(name),
  );
  const source = files.map((name) => readFileSync(join(root, name), 'utf8')).join('\n');
  const used = new Set([...source.matchAll(/(?:redis\.call\(|\[)'([A-Z]+)', /g)].map(([, name]) => String(name)));
  expect([...used]).toEqual(expect.arrayContaining(['HINCRBY', 'LTRIM']));
  const isKnown = (name: string) => ON_WHOLE_KEYS.includes(name) || new RegExp(`\\b${name}\\b`).test(JOURNALING);
  expect([...used].filter((name) => !isKnown(name))).toEqual([]);
  expect(source).not.toMatch(/\.multi\(|redis\.pcall|\.eval\(/);
});
