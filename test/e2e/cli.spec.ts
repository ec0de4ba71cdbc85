import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { execa, type Options } from 'execa';
import getPort from 'get-port';
import { parse } from 'yaml';
import { range } from '#contracts';
import type { Page, SessionEvent, Task } from '#sdk';
import { CHECKOUT, Project, until, type Up } from '../support/up.js';

const FIXTURES = join(CHECKOUT, 'test/fixtures/cli');
const DAILY = [
  'run',
  'tasks',
  'show',
  'why',
  'inbox',
  'resume',
  'message',
  'watch',
  'answer',
  'accept',
  'rework',
  'cancel',
  'retry',
  'reassign',
  'confirm',
  'apply',
  'agents',
];
const OPERATING = [
  'token',
  'channels',
  'agents audit',
  'agents rollback',
  'artifacts get',
  'memory search',
  ...['suspend', 'resume', 'dead-letters', 'replay'].map((name) => `channels ${name}`),
];
const wait = '100s';

let project: Project;
let up: Up;

beforeAll(async () => {
  project = await Project.create();
  up = await project.up([join(FIXTURES, 'agents.mjs'), join(FIXTURES, 'transports.yaml')]);
});
afterAll(() => project.remove());

function handbrain(args: string[], { env, ...options }: Pick<Options, 'cwd' | 'env' | 'input'> = {}) {
  const [node = '', ...main] = project.command;
  // CI makes many libraries colour even a pipe.
  const own = { HANDBRAIN_URL: undefined, HANDBRAIN_TOKEN: undefined, CI: 'true', ...env };
  return execa(node, [...main, ...args], { cwd: project.dir, reject: false, env: own, ...options });
}

const json = async <T = Task>(...args: string[]) => JSON.parse((await handbrain([...args, '--json'])).stdout) as T;

async function expectError(args: string[], message: RegExp, options?: Parameters<typeof handbrain>[1]) {
  const { exitCode, stdout, stderr } = await handbrain(args, options);
  expect({ exitCode, stdout }).toEqual({ exitCode: 1, stdout: '' });
  expect(stderr.split('\n')).toEqual([expect.stringMatching(message)]);
}

const asking = (question: string, schema?: object) => ({ capability: 'ask', input: { question, schema } });

describe('run', () => {
  test('prints the result on stdout, and the tree as plain lines on stderr', async () => {
    const input = JSON.stringify([{ capability: 'echo', input: '你好' }]);
    const { exitCode, stdout, stderr } = await handbrain(['run', 'lead', '--input', input]);
    expect([exitCode, JSON.parse(stdout)]).toEqual([0, ['你好']]);
    expect(stderr).toMatch(/^part-0: running on clerk\n.*^part-0: accepted\n.*^lead: completed$/ms);
    expect(stderr).not.toContain('\x1b');
  });

  test('takes JSON or text, inline, from a file or from stdin', async () => {
    const file = await project.write('input.json', '\ufeff{\r\n  "n": 1\r\n}\r\n');
    const echo = async (args: string[], input?: string) =>
      (JSON.parse((await handbrain(['run', 'echo', '--json', ...args], { input })).stdout) as Task).output?.result;
    expect(await echo(['--input', '42'])).toBe(42);
    expect(await echo(['--text', '42'])).toBe('42');
    expect(await echo(['--input-file', file])).toEqual({ n: 1 });
    expect(await echo(['--text-file', '-'], '[1]')).toBe('[1]');
  });

  test('passes its options on, and one key gives one task', async () => {
    const args = ['run', '--agent', 'clerk', '--goal', 'Try', '--session', '会话', '--sign-off', 'auto', '--detach'];
    args.push('--environment', 'default', '--idempotency-key', '钥匙');
    const { stdout: id } = await handbrain(args);
    expect(await json(...args)).toMatchObject({ task_id: id, goal: 'Try', session_id: '会话', environment: 'default' });
    expect(await up.client.get(id, { wait })).toMatchObject({ state: 'archived' });
  });

  test('refuses bad input in one line, and creates nothing', async () => {
    const run = ['run', '--session', 'refused'];
    await expectError([...run, 'echo', '--input', 'hello'], /--input is not JSON.*use --text/);
    await expectError([...run, 'echo', '--input', '1', '--text', '1'], /cannot be used with/);
    await expectError([...run, 'echo', '--input-file', 'missing.json'], /Cannot read missing.json/);
    await expectError([...run, 'juggle'], /juggle/);
    await expectError(run, /Name a capability/);
    expect((await up.client.list({ session_id: 'refused' })).items).toEqual([]);
  });

  test('Ctrl-C in the live tree leaves the task running, and the commands that it names work', async () => {
    const terminal = { NODE_OPTIONS: `--import=${pathToFileURL(join(FIXTURES, 'terminal.mjs')).href}`, TERM: 'xterm' };
    const run = project.launch(['run', 'talk', '--input', '[]'], terminal);
    await until('it asks', () => run.stderr.includes('? talk: Go on?'));
    process.kill(run.pid, 'SIGINT');
    expect(await run.exited).toBe(130);
    const id = /handbrain watch (\w+)\n {2}handbrain cancel \1/.exec(run.stderr)?.[1] ?? '';
    expect(await up.client.get(id, { wait })).toMatchObject({ state: 'input_required' });

    const watch = project.launch(['watch', id]);
    await until('it shows the question', () => watch.stdout.includes('Go on?'));
    expect((await handbrain(['cancel', id])).stdout).toBe(`Task ${id} is canceled`);
    expect(await watch.exited).toBe(1);
    expect(watch.stdout).toContain('talk: canceled');
    expect(watch.stderr).toContain(`Task ${id} was canceled`);
  });

  test.each(['S1', 'S3'])('under %s it shows a question with the command that answers it', async (team) => {
    const input = JSON.stringify([asking('Publish?', { type: 'boolean' })]);
    const run = project.launch(['run', 'lead', '--team', team, '--input', input]);
    const hint = /^\? Publish\? \(yes \| no\)\n.*handbrain answer (\S+) ANSWER$/m;
    await handbrain(['answer', await until('it asks', () => hint.exec(run.stderr)?.[1]), 'yes']);
    expect([await run.exited, JSON.parse(run.stdout)]).toEqual([0, [true]]);
    expect(run.stderr.match(/Publish/g)).toHaveLength(1);
  });

  test.each(['S1', 'S3'])('under %s Ctrl-C leaves the task running, and names it', async (team) => {
    const session_id = `interrupted under ${team}`;
    const run = project.launch(['run', 'idle', '--team', team, '--session', session_id]);
    const { task_id } = await until(
      'it sleeps',
      async () => (await up.client.list({ session_id, state: 'waiting' })).items[0],
    );
    process.kill(run.pid, 'SIGINT');
    expect(await run.exited).toBe(130);
    expect(run.stderr).toContain(`handbrain watch ${task_id}\n`);
    expect((await up.client.list({ session_id })).items).toMatchObject([{ task_id, state: 'waiting' }]);
  });
});

test('a failed task exits with 1, show says which run failed and why, and retry mends it', async () => {
  const run = await handbrain(['run', 'flaky', '--input', '{"failures": 1, "retryable": false}']);
  expect([run.exitCode, run.stdout]).toEqual([1, '']);
  const id = /^error: Task (\w+) failed: .*Broke on run 1/m.exec(run.stderr)?.[1] ?? '';
  await handbrain(['retry', id]);
  expect(await handbrain(['watch', id])).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/\n\nat last$/) });
  expect((await handbrain(['show', id])).stdout).toMatch(
    /1\. initial, on clerk: failed\n +Broke on run 1\n +2\. retry, on clerk: submitted\n\nResult.*\n +at last/,
  );
});

test('rework and accept', async () => {
  const { stdout, stderr } = await handbrain(['run', 'draft']);
  expect([stdout, stderr]).toEqual(['first draft', expect.stringContaining('Left open: Is it long enough?')]);
  const id = /^Task (\w+)/.exec(stderr)?.[1] ?? '';
  await handbrain(['rework', id, '再短一点']);
  const events = (await handbrain(['watch', id, '--json'])).stdout.split('\n');
  expect(JSON.parse(events.at(-1) ?? '') as SessionEvent).toMatchObject({ task: { output: { result: '再短一点' } } });
  expect(await json('accept', id)).toMatchObject({ state: 'archived' });
  await expectError(['rework', id, 'Again'], /archived/);
});

test('answer finds the question in the tree, reads by its schema, and never picks among several', async () => {
  const input = [asking('Publish?', { type: 'boolean' }), asking('Which code?', { type: 'string' })];
  const { task_id } = await up.client.submit({ capability: 'lead', input });
  const asks = { root_id: task_id, state: 'input_required' } as const;
  await until('both ask', async () => (await up.client.list(asks)).items.length === 2);
  await expectError(['answer', task_id, 'yes'], /2 open questions/);

  const { stdout } = await handbrain(['show', task_id]);
  const question = /Publish\? \(yes \| no\)\n +handbrain answer (\S+) ANSWER/.exec(stdout)?.[1] ?? '';
  await expectError(['answer', task_id, 'maybe', '--question', question], /must be boolean/);
  expect((await handbrain(['answer', question, 'no'])).stdout).toBe(`Answered ${question} with false`);
  await handbrain(['answer', task_id, '42']);
  expect(await up.client.get(task_id, { wait })).toMatchObject({ output: { result: [false, '42'] } });
  await expectError(['answer', task_id, 'yes'], /no open question/);
});

test("an agent's escape sequences are never printed, and --json keeps them as data", async () => {
  const text = 'a\x1b[2J\x1b]0;title\x07\x9b31m\x08b';
  const { task_id } = await up.client.submit({ capability: 'echo', input: text, goal: text }, { wait });
  const printed = await Promise.all(
    [
      ['run', 'echo', '--text', text],
      ['show', task_id],
      ['show', task_id, '--json'],
      ['show', text],
    ].map((args) => handbrain(args)),
  );
  for (const { stdout, stderr } of printed) expect(stdout + stderr).not.toMatch(/(?!\n)\p{Cc}/u);
  expect(printed[0]?.stdout).toBe('ab');
  expect(JSON.parse(printed[2]?.stdout ?? '')).toMatchObject({ output: { result: text } });
});

test('tasks, show and answer see past the first page of a large tree', async () => {
  const input = [asking('First?'), ...range(1, 520).map(() => ({ capability: 'echo' }))];
  const { task_id } = await up.client.submit({ capability: 'lead', input }, { wait });
  await until('all children exist', async () => (await up.client.get(task_id)).children.length === input.length);
  expect((await json<Page<Task>>('tasks', '--root', task_id, '--limit', '510')).items).toHaveLength(510);
  const list = async () => (await handbrain(['tasks', '--root', task_id, '--state', 'input_required'])).stdout;
  expect(await until('it asks', async () => /^(\S+) +input_required .* clerk +part-0$/m.exec(await list()))).toContain(
    `${task_id}-1`,
  );
  expect((await handbrain(['show', task_id])).stdout).toMatch(/and 501 more.*First\?/s);
  expect((await handbrain(['answer', task_id, '1'])).exitCode).toBe(0);
  await up.client.get(task_id, { wait });

  const watch = handbrain(['watch', task_id]);
  watch.stdout.destroy();
  expect(await watch).toMatchObject({ exitCode: 141, stderr: '' });
});

test('apply creates a team that run can use, and refuses what is not one', async () => {
  expect((await handbrain(['apply', join(FIXTURES, 'desk.yaml')])).stdout).toBe('Applied team desk');
  expect(await json('run', '--team', 'desk')).toMatchObject({ team: 'desk', executor: 'clerk', state: 'completed' });
  await expectError(['apply', await project.write('typo.yaml', 'team: { leeder: clerk }')], /typo.yaml.*leeder/);
  await expectError(['apply', await project.write('notes.yaml', 'agent_id: notes')], /has no "team", .* or "rates"/);
});

test('apply takes a file as Windows saves it and as people type it', async () => {
  const clean = await readFile(join(FIXTURES, 'bureau.yaml'), 'utf8');
  const typed = clean.replace('S2', 's2').replace('20m', '20 minutes').replace('false', 'no');
  const file = await project.write('typed.yaml', `\ufeff${typed.replaceAll('\n', '\r\n')}`);
  expect((await handbrain(['apply', file])).stdout).toBe('Applied team bureau');
  expect(await up.client.team('bureau')).toEqual(parse(clean));
});

test('apply stores nothing of a file that does not fit the mesh, and finds an order for one that does', async () => {
  await up.client.putTeam({ team: { name: 'inner' } });
  const outer = 'team: { name: outer, topology: hierarchical, members: [inner] }';
  const unfit = await project.write(
    'unfit.yaml',
    `team: { name: fine }\n---\n${outer}\n---\n${outer.replace('outer', 'second')}`,
  );
  expect((await handbrain(['apply', unfit])).stderr.split('\n')).toEqual(
    [3, 5].map((line) => expect.stringMatching(`^error: .*unfit.yaml, line ${line}: .*"inner" has no leader`)),
  );
  await expect(up.client.team('fine')).rejects.toThrow('There is no team');

  const both = await project.write('both.yaml', `${outer}\n---\nteam: { name: inner, leader: clerk }`);
  expect((await handbrain(['apply', both])).stdout).toBe('Applied team inner\nApplied team outer');
});

test('an operator is told what is wrong with a channel, a role or a file of rates', async () => {
  const rates = await project.write('rates.yaml', 'rates: [{ limit: 1, per: 60 }]');
  await Promise.all([
    expectError(['channels', 'suspend', '--model', 'small'], /--user or --session/),
    expectError(['channels', 'resume', '--user', 'a', '--session', 'b'], /cannot be used with/),
    expectError(['channels', 'suspend', '--user', 'a', '--data', 'elsewhere'], /no elsewhere.connection.json/),
    expectError(['token', '--user', 'a', '--role', 'root'], /no role "root"/),
    expectError(['apply', rates], /rates.yaml, line 1: rates\[0\]: per must be a duration/),
  ]);
});

test('the mesh is found by --data, else by the environment, else in the default folder', async () => {
  const listed = /^clerk +1 +default +online +\d+% +small +echo, transport/m;
  const elsewhere = { cwd: FIXTURES };
  const env = { HANDBRAIN_URL: up.url, HANDBRAIN_TOKEN: up.token };
  const nowhere = { ...env, HANDBRAIN_URL: `http://127.0.0.1:${await getPort()}` };
  expect((await handbrain(['agents'])).stdout).toMatch(listed);
  expect((await handbrain(['agents'], { ...elsewhere, env })).stdout).toMatch(listed);
  expect((await handbrain(['agents', '--data', '.handbrain'], { env: nowhere })).stdout).toMatch(listed);
  await expectError(['agents'], /Cannot reach the mesh at http:\/\/127.0.0.1/, { env: nowhere });
  await expectError(['agents'], /No mesh found.*handbrain up/, elsewhere);
});

test.each([...DAILY, ...OPERATING])('%s --help has an example', async (name) => {
  expect((await handbrain([...name.split(' '), '--help'])).stdout).toContain(`Example:\n  handbrain ${name} `);
});
