import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { estimateTokens, type Client, type Task, type TaskState } from '#sdk';
import { longTest } from '../support/long.js';
import { CHECKOUT, Project, until } from '../support/up.js';

const BEES = 'Bees carry pollen between the orchard trees.';
const TIDES = 'The tide turns twice a day in the harbour.';

const digestFiles = (...files: string[]) => files.map((file) => join(CHECKOUT, 'examples/digest', file));
const WITHOUT_CHECKER = digestFiles('editor.ts', 'collector.ts', 'summarizers.ts', 'archivist.ts', 'team.yaml');

let project: Project;

function inProject(before: typeof beforeEach, after: typeof afterEach) {
  before(async () => {
    project = await Project.create();
  });
  after(() => project.remove());
}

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

describe('chat', () => {
  inProject(beforeEach, afterEach);

  test('remembers each session apart, and streams its reply', async () => {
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
    expect(await say('one', 'And so far?')).toBe(
      'Here is what you said last. "My editor is Vim." "What is my editor?"',
    );
    expect((await client.session('one')).state).toEqual({ editor: 'Vim' });
  });
});

describe('the columns and audit teams', () => {
  inProject(beforeEach, afterEach);

  test('do their work on files of the project', async () => {
    await put({ 'sales.csv': 'day,sold\nMonday,3\n', 'notes/a.md': '[Sales](../sales.csv) [Costs](costs.csv)' });
    const files = ['columns/agents.ts', 'columns/team.yaml', 'audit/agents.ts', 'audit/links.yaml', 'audit/team.yaml'];
    const { client } = await project.up(files.map((file) => join(CHECKOUT, 'examples', file)));
    expect((await client.run({ team: 'columns', input: { file: 'sales.csv' } })).output?.result).toEqual([
      { header: 'day', type: 'text', by: 'values' },
      { header: 'sold', type: 'integer', by: 'values' },
    ]);
    expect((await client.run({ team: 'audit', input: { folder: '.' } })).output?.result).toEqual({
      links: { checked: 2, broken: [{ file: 'notes/a.md', target: 'costs.csv', fault: 'no such file' }] },
      licences: {},
    });
  });
});

describe('the digest team', () => {
  inProject(beforeEach, afterEach);

  test('sends a summary back when its source changes before the check', async () => {
    await put({ 'notes/a.md': BEES, 'notes/gone.md': BEES, 'notes/grown.md': BEES });
    const { client } = await project.up(WITHOUT_CHECKER);
    // The checker is known but offline, so the summary waits for it.
    const startChecker = () => project.launch(['worker', ...digestFiles('checker.ts')]);
    const checker = startChecker();
    await checker.ready();
    process.kill(checker.pid, 'SIGTERM');
    await checker.exited;

    const { task_id } = await submitDigest(client);
    const summary = await child(client, task_id, 'summarize-1', 'submitted');
    expect(summary.output?.result).toEqual({ quotes: [BEES] });
    expect((await client.list({ root_id: task_id, agent: 'archivist' })).items).toEqual([]);
    await put({ 'notes/a.md': TIDES, 'notes/grown.md': `${TIDES} `.repeat(100) });
    await rm(join(project.dir, 'notes/gone.md'));
    startChecker();

    expect((await client.get(task_id, { wait: '100s' })).state).toBe('completed');
    expect(await client.get(summary.task_id)).toMatchObject({
      runs: [{ cause: 'initial' }, { cause: 'rework' }],
      output: {
        version: 2,
        key_reasoning: [expect.any(String), expect.stringContaining(`a.md does not say "${BEES}"`)],
      },
    });
    expect((await project.lines('digest.md')).slice(3)).toEqual([
      ...['## a.md', `> ${TIDES}`],
      ...['## gone.md', '_Not read: no such file or directory._'],
      ...['## grown.md', `> ${TIDES}`, expect.stringMatching(/confidence of 0.50.*first of its 2 parts/)],
    ]);

    const known_facts = [{ from: 'folder', result: join(project.dir, 'elsewhere') }];
    const blind = await client.run({ capability: 'check_quotes', input: { summaries: [] }, known_facts });
    expect(blind).toMatchObject({
      state: 'rejected',
      negotiations: [{ decision: 'decline', reason: `It cannot see ${project.dir}/elsewhere` }],
    });
  });
});

describe('one digest of many kinds of document', () => {
  const lines = (count: number, line: (i: number) => string) =>
    Array.from({ length: count }, (_, i) => line(i)).join('\n\n');
  const LONG = lines(100, (i) => `Hive ${i} hums in the old orchard all day.`);
  const NOTES = {
    'notes/calm.md': BEES,
    // Over the English limit, and within the Chinese one.
    'notes/chinese.md': lines(80, (i) => `第${i}箱 bees 在果园里传播花粉。`),
    'notes/list.md': '- milk and eggs\n- more milk',
    // Its one whole sentence is quoted, so only its parts can tell that the rest is fragments.
    'notes/long-list.md': `${TIDES}\n\n${lines(300, () => 'more milk')}`,
    'notes/long.md': LONG,
    'notes/restless.md': 'The wind never rests in this valley.',
    'notes/russian.md': 'Пчёлы переносят пыльцу между деревьями.',
  };
  const QUESTION = 'Do the quotes stand for a text that is mostly fragments?';
  const REASONING = 'Whole sentences are 0% of its passages, and the others are fragments.';

  let client: Client;
  let root: Task;
  let children: Task[];
  let digest: string;
  const tasksFor = (path: string) => children.filter(({ scope }) => scope === path);
  const entryFor = (path: string) => digest.split('\n## ').find((entry) => entry.startsWith(`${path}\n`));

  inProject(beforeAll, afterAll);
  beforeAll(async () => {
    await put(NOTES);
    ({ client } = await project.up([...WITHOUT_CHECKER, join(CHECKOUT, 'test/fixtures/examples/doubter.mjs')]));
    root = await client.get((await submitDigest(client)).task_id, { wait: '100s' });
    children = await Promise.all(root.children.map((id) => client.get(id)));
    digest = await read('digest.md');
  });

  test('each goes to the summarizer of its language, or to any if it has none', () => {
    expect(children.filter(({ agent }) => agent)).toEqual([]);
    expect(tasksFor('calm.md')).toMatchObject([{ language: 'en', executor: 'summarizer-en', input: BEES }]);
    expect(tasksFor('chinese.md')).toMatchObject([{ language: 'zh', executor: 'summarizer-zh', state: 'accepted' }]);
    expect(estimateTokens(tasksFor('chinese.md')[0]?.input)).toBeGreaterThan(800);
    expect(tasksFor('russian.md').map(({ language, state }) => [language, state])).toEqual([[undefined, 'accepted']]);
    expect(entryFor('russian.md')).toContain(NOTES['notes/russian.md']);
  });

  test('a long one is refused with the limit and its size, and is summarized in parts', () => {
    const text = LONG.replaceAll('\n\n', '\n');
    const size = { code: 'max_input_tokens', limit: 800, actual: estimateTokens(text) };
    const [refused, first, second, all, ...others] = tasksFor('long.md');
    expect(refused).toMatchObject({ state: 'rejected', reason: size, runs: [] });
    expect(refused?.negotiations).toMatchObject([
      { agent_id: 'summarizer-en', decision: 'unfit', ...size },
      { agent_id: 'summarizer-zh', decision: 'unfit', code: 'supported_languages' },
    ]);
    expect([first?.input, second?.input].join('')).toBe(text);
    expect(all).toMatchObject({ state: 'accepted', depends_on: [first?.name, second?.name] });
    expect(others).toEqual([]);
    expect(entryFor('long.md')?.match(/^> Hive/gm)).toHaveLength(3);
  });

  test('a doubt is accepted as such, and reaches the archivist through depends_on', () => {
    const [doubtful] = tasksFor('list.md');
    expect(doubtful).toMatchObject({
      state: 'accepted',
      output: { version: 1, confidence: 0, key_reasoning: [REASONING], open_questions: [QUESTION] },
    });
    const archive = children.find(({ executor }) => executor === 'archivist');
    expect(archive?.depends_on).toContain(doubtful?.name);
    expect(JSON.stringify(archive?.input)).not.toContain('fragments');
    expect(archive?.output?.result).toBe(digest);
    expect(entryFor('list.md')).toContain(`**Doubtful, with a confidence of 0.00.** ${REASONING} ${QUESTION}`);
    expect(entryFor('long-list.md')).toContain('Doubtful, with a confidence of 0.00');
    expect(entryFor('calm.md')).not.toContain('Doubtful');
  });

  test('one whose quotes are never confirmed is left out', () => {
    expect(tasksFor('restless.md')[0]?.runs).toHaveLength(3);
    expect(root.output?.confidence).toBeCloseTo(4 / 7);
    expect(root.output?.open_questions).toContainEqual(expect.stringContaining('restless.md was left out'));
    expect(entryFor('restless.md')).toContain('_Left out');
    expect(digest).not.toContain(NOTES['notes/restless.md']);
  });

  test('the folder is a confirmed fact', () => {
    expect(root.confirmed_facts).toMatchObject([{ from: 'folder', result: join(project.dir, 'notes') }]);
  });

  test('rework gives a second version of the artifact, and a doubt that is signed off is not asked again', async () => {
    const { task_id } = root;
    const doubts = ['list.md', 'long-list.md'].map((path) => `${path} is doubtful. ${QUESTION}`);
    await put({ 'notes/calm.md': TIDES });
    await client.rework(task_id, 'The notes have changed');
    expect((await client.get(task_id, { wait: '100s' })).output?.open_questions.slice(1)).toEqual(doubts);
    const { items } = await client.list({ root_id: task_id });
    expect(items.filter(({ name }) => name === 'summarize-1')).toHaveLength(2);
    expect(items.filter(({ name }) => name === 'summarize-2')).toHaveLength(1);
    const second = await read('digest.md');
    expect(second).toBe(digest.replace(BEES, TIDES));
    const stored = async (version: number) =>
      (await client.artifacts.get({ task_id, name: 'digest.md', version })).text();
    expect([await stored(1), await stored(2)]).toEqual([digest, second]);

    expect((await client.memory.search('digest')).items).toEqual([]);
    await client.accept(task_id);
    expect((await client.memory.search('digest')).items).toHaveLength(2);
    const next = await client.get((await submitDigest(client)).task_id, { wait: '100s' });
    expect(next.output?.open_questions).toEqual([expect.stringContaining('restless.md')]);
    expect(await read('digest.md')).toBe(second);
  });
});

describe('handbrain demo', () => {
  inProject(beforeEach, afterEach);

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

  longTest('prints commands that work, and uses the mesh that they start to digest its own docs', async () => {
    await put({ "it's here/a.md": BEES });
    const { stdout } = await demo("it's here");
    const [up = '', ...uses] = stdout.match(/(?<=^ {2})node .*/gm) ?? [];
    const handbrain = project.command;
    project.command = ['sh', '-c'];
    await project.launch([`exec ${up} --port 0`]).ready();
    expect(uses).toHaveLength(4);
    for (const line of uses) {
      const launched = project.launch([line]);
      expect([await launched.exited, launched.stderr]).toEqual([0, expect.not.stringContaining('error')]);
    }
    project.command = handbrain;
    const ownDocs = await demo();
    expect(ownDocs).toMatchObject({ code: 0, stdout: expect.stringContaining('The mesh is still running') });
    // If this fails, no page is long enough any more for `npm start` to show a split.
    expect(ownDocs.stdout).toMatch(/\.md is split into \d+ parts: \d+ tokens are over the limit of 800/);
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

  longTest('digests 1,000 files, with more names and quotes than one message holds', async () => {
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
