import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import type { Client, TaskState } from '#sdk';
import { CHECKOUT, Project, until } from '../support/up.js';

const BEES = 'Bees carry pollen between the orchard trees.';
const TIDES = 'The tide turns twice a day in the harbour.';

const digestFiles = (...files: string[]) => files.map((file) => join(CHECKOUT, 'examples/digest', file));
const WITHOUT_CHECKER = digestFiles('editor.ts', 'collector.ts', 'summarizer.ts', 'archivist.ts', 'team.yaml');

let project: Project;
beforeEach(async () => {
  project = await Project.create();
});
afterEach(() => project.remove());

async function put(files: Record<string, string | Buffer>) {
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(project.dir, path)), { recursive: true });
    await writeFile(join(project.dir, path), content);
  }
}

const read = (path: string) => readFile(join(project.dir, path), 'utf8');

async function demo(...args: string[]) {
  const launched = project.launch(['demo', ...args], { HANDBRAIN_LEASE: undefined });
  const code = await launched.exited;
  return { code, stdout: launched.stdout, stderr: launched.stderr };
}

const submitDigest = (client: Client) => client.submit({ team: 'digest', input: { folder: 'notes' } });

async function child(client: Client, root_id: string, name: string, state: TaskState) {
  const find = async () => (await client.list({ root_id, state })).items.find((task) => task.name === name);
  return until(`${name} is ${state}`, find);
}

test('chat remembers each session apart, and streams its reply', async () => {
  const { client } = await project.up([join(CHECKOUT, 'examples/chat/chat.ts')]);
  const say = async (session_id: string, input: string | { text: string }) => {
    const { task_id } = await client.submit({ agent: 'chat', session_id, input, sign_off: 'auto' });
    const streamed: string[] = [];
    for await (const event of client.watch(task_id)) if (event.type === 'output') streamed.push(event.text);
    const result = (await client.get<string>(task_id)).output?.result;
    expect(streamed.join(' ')).toBe(result);
    return result;
  };
  expect(await say('one', { text: 'My editor is Vim.' })).toBe('Noted. Your editor is Vim.');
  expect(await say('two', 'What is my editor?')).toBe('You have not told me your editor.');
  expect(await say('one', 'What is my editor?')).toBe('Your editor is Vim.');
  expect(await say('one', 'And so far?')).toBe('Here is what you said last. "My editor is Vim." "What is my editor?"');
  expect((await client.session('one')).state).toEqual({ editor: 'Vim' });
});

describe('the digest team', () => {
  test('sends a summary back when its source changes before the check', async () => {
    await put({ 'notes/a.md': BEES });
    const { client } = await project.up(WITHOUT_CHECKER);
    // The checker is known but offline, so the summary waits for it.
    const startChecker = () => project.launch(['worker', ...digestFiles('checker.ts')]);
    const checker = startChecker();
    await checker.ready();
    process.kill(checker.pid, 'SIGTERM');
    await checker.exited;

    const { task_id } = await submitDigest(client);
    const summary = await child(client, task_id, 'summarize-1', 'submitted');
    expect(summary.output?.result).toEqual([{ path: 'a.md', quotes: [BEES] }]);
    expect((await client.list({ root_id: task_id, agent: 'archivist' })).items).toEqual([]);
    await put({ 'notes/a.md': TIDES });
    startChecker();

    expect((await client.get(task_id, { wait: '100s' })).state).toBe('completed');
    expect(await client.get(summary.task_id)).toMatchObject({
      runs: [{ cause: 'initial' }, { cause: 'rework' }],
      output: { version: 2, key_reasoning: [expect.stringContaining(`a.md does not say "${BEES}"`)] },
    });
    expect(await child(client, task_id, 'archive-1', 'accepted')).toMatchObject({ depends_on: ['summarize-1'] });
    expect((await project.lines('digest.md')).slice(-2)).toEqual(['## a.md', `> ${TIDES}`]);
  });

  test('leaves out a document whose quotes are never confirmed', async () => {
    await put({ 'notes/calm.md': BEES, 'notes/restless.md': TIDES });
    const { client } = await project.up([...WITHOUT_CHECKER, join(CHECKOUT, 'test/fixtures/examples/doubter.mjs')]);
    const { output } = await client.get((await submitDigest(client)).task_id, { wait: '100s' });
    expect(output).toMatchObject({
      confidence: 0.5,
      open_questions: [expect.stringContaining('restless.md was left out')],
    });
    expect(await read('digest.md')).toContain(BEES);
    expect(await read('digest.md')).not.toContain(TIDES);
  });
});

describe('handbrain demo', () => {
  test('digests English and Chinese, reports what it cannot read, and gives the same digest again', async () => {
    await put({
      'notes/bees.md': `# Bees\r\n\r\n${BEES.replace(' between ', '\r\nbetween ')}\r\n\r\n    This code is not prose.\r\n`,
      'notes/binary.txt': Buffer.from([0xff, 0xfe, 0]),
      'notes/empty.md': '',
      'notes/中文/蜜蜂 *1*.txt': '\ufeff蜜蜂在果园里\n传播花粉。',
    });
    await symlink('nowhere', join(project.dir, 'notes/dangling.md'));

    const first = await demo('notes', '--out', 'notes/digest.md');
    expect(first).toMatchObject({ code: 0, stderr: '' });
    expect(first.stdout).toContain(
      `The digest is in ${project.dir}/notes/digest.md: 2 checked quotes from 3 documents.`,
    );
    expect(first.stdout).toContain(
      'Open questions:\n  - binary.txt was not read: it is not UTF-8 text\n  - dangling.md',
    );
    expect((await project.lines('notes/digest.md')).slice(3)).toEqual([
      ...['## bees.md', `> ${BEES}`],
      ...['## binary.txt', '_Not read: it is not UTF-8 text._'],
      ...['## dangling.md', '_Not read: no such file or directory._'],
      ...['## empty.md', '_No prose to quote._'],
      ...['## 中文/蜜蜂 \\*1\\*.txt', '> 蜜蜂在果园里传播花粉。'],
    ]);
    expect(await project.processes()).toEqual([]);

    const digest = await read('notes/digest.md');
    expect((await demo('notes', '--out', 'notes/digest.md')).code).toBe(0);
    expect(await read('notes/digest.md')).toBe(digest);
  });

  test('prints commands that work, and uses the mesh that they start', async () => {
    await put({ "it's here/a.md": BEES });
    const { stdout } = await demo("it's here");
    const [up = '', ...uses] = stdout.match(/(?<=^ {2})node .*/gm) ?? [];
    const handbrain = project.command;
    project.command = ['sh', '-c'];
    await project.launch([`exec ${up} --port 0`]).ready();
    expect(uses).toHaveLength(3);
    for (const line of uses) {
      const launched = project.launch([line]);
      expect([await launched.exited, launched.stderr]).toEqual([0, expect.not.stringContaining('error')]);
    }
    project.command = handbrain;
    expect(await demo("it's here")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('The mesh is still running'),
    });
  });

  test('fails with the cause, and writes nothing', async () => {
    await put({ 'notes/a.md': BEES, 'mine.md': 'Mine.', 'photos/a.png': '', 'broken/a.txt': '\0' });
    await project.up(digestFiles('agents.ts', 'team.yaml'));
    const failure = (cause: string) => ({ code: 1, stderr: expect.stringContaining(cause) });
    expect(await demo('gone')).toMatchObject(failure('There is no folder'));
    expect(await demo('photos')).toMatchObject(failure('holds no Markdown or text files'));
    expect(await demo('broken')).toMatchObject(failure('a.txt was not read'));
    expect(await demo('notes', '--out', 'mine.md')).toMatchObject(failure('is not an earlier digest'));
    expect(await read('mine.md')).toBe('Mine.');
    expect(existsSync(join(project.dir, 'digest.md'))).toBe(false);
  });

  test('leaves alone a running mesh that has no digest team', async () => {
    const { client } = await project.up();
    expect(await demo()).toMatchObject({ code: 1, stderr: expect.stringContaining('has no digest team') });
    expect((await client.list()).items).toEqual([]);
  });

  test('digests 1,000 files, with more names and quotes than one message holds', async () => {
    const numbers = Array.from({ length: 1000 }, (_, i) => i);
    const path = (i: number) => `${'long-name-'.repeat(20)}/${'note-'.repeat(20)}${i}.md`;
    const text = (i: number) => `Hive ${i} ${'hums and '.repeat(35)}thrives.`;
    await put(Object.fromEntries(numbers.map((i) => [`notes/${path(i)}`, text(i)])));

    const { code, stdout } = await demo('notes');
    expect(code).toBe(0);
    expect(stdout).toContain('1000 checked quotes from 1000 documents');
    expect((await project.lines('digest.md')).slice(3)).toEqual(
      numbers.flatMap((i) => [`## ${path(i)}`, `> ${text(i)}`]),
    );
    expect((await readdir(project.dir)).sort()).toEqual(['.handbrain', 'digest.md', 'notes']);
  });
});
