import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { Client, RootSpec } from '#sdk';
import { CHECKOUT, Project, until } from '../support/up.js';

const FIXTURES = join(CHECKOUT, 'test/fixtures/examples');

let project: Project;
let client: Client;

beforeAll(async () => {
  project = await Project.create();
  const files = ['script.yaml', 'shout.yaml', 'librarian.mjs', 'library.yaml'].map((file) => join(FIXTURES, file));
  ({ client } = await project.up([...files, join(CHECKOUT, 'examples/notes/notes.yaml')], {
    NAMED: '1',
    UNNAMED: '1',
  }));
});
afterAll(() => project.remove());

const run = <Result>(spec: RootSpec) => client.submit<Result>(spec, { wait: '100s' });

test.each([
  ['a context package', '{"result": "是", "confidence": 0.5}', { result: '是', confidence: 0.5 }],
  ['other JSON', '{"tags": [1]}', { result: { tags: [1] }, confidence: null }],
  ['text', 'plain 文本', { result: 'plain 文本' }],
])('stdout may be %s', async (_form, input, output) => {
  expect(await run({ capability: 'print', input })).toMatchObject({ state: 'completed', output });
});

test('stderr is progress', async () => {
  const { task_id } = await client.submit({ capability: 'print', input: 'done' });
  const progress: string[] = [];
  for await (const event of client.watch(task_id)) if (event.type === 'output') progress.push(event.text);
  expect(progress).toEqual(['第一步', 'step two']);
});

test('the program gets the request and its own folder, and none of the mesh’s variables', async () => {
  const spec = { capability: 'request', goal: 'Look', input: { n: 1 } };
  const { task_id, output } = await run<{ variables: string[] }>(spec);
  expect(output?.result).toMatchObject({
    cwd: FIXTURES,
    request: { input: { n: 1 }, handoff: { goal: 'Look' }, feedback: null, task: { task_id }, run: { number: 1 } },
  });
  expect(output?.result.variables.filter((name) => /NAMED|HANDBRAIN/.test(name))).toEqual(['NAMED']);

  await client.rework(task_id, 'Look again');
  const reworked = await client.get(task_id, { wait: '100s' });
  expect(reworked.output?.result).toMatchObject({ request: { feedback: 'Look again' } });
});

test('a failing program is retried under the same key, and each run says why it failed', async () => {
  const { state, runs } = await run({ capability: 'fail', stop_conditions: { max_retries: 1 } });
  expect(state).toBe('failed');
  expect(runs[0]?.error).toMatch(/python3 exited with code 1:\s+out of paper, key \S+/);
  expect(runs.map(({ error }) => error)).toEqual([runs[0]?.error, runs[0]?.error]);
});

test('stdin: text passes the text, and other input fails without a retry', async () => {
  expect((await run({ capability: 'shout', input: { text: 'café' } })).output?.result).toBe('CAFÉ');
  expect(await run({ capability: 'shout', input: 7 })).toMatchObject({
    state: 'failed',
    runs: [{ error: expect.stringContaining('must be a string') }],
  });
});

test('cancel ends what the program started', async () => {
  const input = join(project.dir, 'grandchild');
  const alive = async () => (await project.processes()).some(({ command }) => command.includes(input));
  const { task_id } = await client.submit({ capability: 'hang', input });
  await until('the grandchild runs', alive);
  expect((await client.cancel(task_id)).state).toBe('canceled');
  await until('the grandchild has ended', async () => !(await alive()));
});

test('the notes example works as a member of a team', async () => {
  const task = await run({ team: 'library', input: { text: 'Paint the fence, then oil the fence gate. #garden' } });
  expect(task.output?.result).toEqual(['garden', 'fence', 'paint', 'gate']);
  expect(await client.get(task.children[0] ?? '')).toMatchObject({ executor: 'notes', state: 'accepted' });
});
