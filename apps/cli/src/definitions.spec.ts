import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { readDefinitions } from './definitions.js';

const dir = await mkdtemp(join(tmpdir(), 'handbrain-teams-'));
afterAll(() => rm(dir, { recursive: true }));

async function read(content: string | Buffer, name = 'desk.yaml') {
  await writeFile(join(dir, name), content);
  return readDefinitions(join(dir, name));
}

test('each document is a team, named after the file unless it has a name, and unknown keys stay', async () => {
  const text = '\ufeffteam:\r\n  leader: 编辑\r\n---\r\nteam: { name: other, colour: red }\r\nextra: 1\r\n---\r\n';
  expect(await read(text)).toEqual([
    { team: { name: 'desk', leader: '编辑' } },
    { team: { name: 'other', colour: 'red' }, extra: 1 },
  ]);
});

test('JSON is read, also when indented with tabs', async () => {
  const team = { name: 'a', members: ['b'] };
  expect(await read(JSON.stringify({ team }, null, '\t'), 'desk.json')).toEqual([{ team }]);
});

test.each(['', 'agent_id: notes\ncommand: [python3, notes.py]\n'])('%j holds no teams', async (text) => {
  expect(await read(text)).toEqual([]);
});

test.each<[string | Buffer, RegExp]>([
  ['team:\n  leader: a\n  leader: b\n', /desk.yaml, line 3: .*unique/],
  ['team:\nleader: a\n', /desk.yaml, line 1: .*fields below it/],
  ['team: {}\n---\nteem: {}\n', /desk.yaml, line 3: .*needs "team"/],
  ['team: {}\n---\nteam: {}\n', /desk.yaml, line 3: a second team is named "desk"/],
  ['rates: []\n---\nrates: []\n', /desk.yaml, line 3: a second "rates"/],
  ['team: {}\nrates: []\n', /desk.yaml, line 1: .*document of its own/],
  ['team: { name: 007 }\n', /put it in quotes/],
  ['team: *missing\n', /desk.yaml, line 1: .*missing/],
  [Buffer.from('team: { name: café }', 'latin1'), /desk.yaml: .*utf-8/],
])('a faulty file is refused with the cause (%#)', async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});
