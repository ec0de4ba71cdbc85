import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { FORMAT, TASK_STATES, type Task, type TaskState } from '#contracts';
import { Api, runsOf } from '../support/api.js';
import { backupOf, FIXTURE, fixtureText, launch, sealed, succeeds } from '../support/backups.js';
import { Project, type Up } from '../support/up.js';
import { Webhooks } from '../support/webhooks.js';

// Every later release must open this data. If this fails, mend the release and leave the fixture alone.

interface Recorded {
  token: string;
  hook: string;
  upload: string;
  tasks: Record<TaskState | 'sleeping', string>;
  ann: Record<string, Record<string, unknown>>;
  admin: Record<string, Record<string, unknown>>;
  events: Record<string, unknown>[];
}

const read = (name: string) => readFileSync(join(FIXTURE, name), 'utf8');
const webhooks = new Webhooks();
let hook: ReturnType<Webhooks['add']>;
let recorded: Recorded;
let project: Project;
let up: Up;
let ann: Api;
let admin: Api;

const task = (name: keyof Recorded['tasks']) => ({ task_id: recorded.tasks[name] }) as Task;

/** The queued task is routed anew if the runtime starts before the worker, which changes these two times. */
const lasting = (answer: object) =>
  JSON.parse(JSON.stringify(answer), function (this: { task_id?: string }, field, value: unknown) {
    return this.task_id === recorded.tasks.queued && ['updated_at', 'since'].includes(field) ? undefined : value;
  }) as object;

beforeAll(async () => {
  [project] = await Promise.all([Project.create(), webhooks.start()]);
  hook = webhooks.add();
  // The webhook's address is all that changes, as its port may be anyone's by now.
  const rehooked = (text: string) => text.replaceAll((JSON.parse(read('recorded.json')) as Recorded).hook, hook.url);
  recorded = JSON.parse(rehooked(read('recorded.json'))) as Recorded;
  await succeeds(launch(project, ['restore', await backupOf(project, rehooked(await fixtureText()))]));
  const env = { HANDBRAIN_AUDIT_RETENTION: '100y', HANDBRAIN_PUSH_ALLOW: '127.0.0.1', HANDBRAIN_ARTIFACTS: undefined };
  up = await project.up([join(FIXTURE, 'agents.mjs')], env);
  [ann, admin] = [new Api(up.url, recorded.token), new Api(up.url, up.token)];
});
afterAll(async () => {
  webhooks.close();
  await project.remove();
});

test('the fixture is as it was made, with a task in each of the 13 states', async () => {
  expect(sealed(await fixtureText())).toBe(read('mesh.jsonl'));
  const states = [...read('mesh.jsonl').matchAll(/:index:(\w+):default"/g)].map(([, name]) => name);
  expect(new Set(TASK_STATES.filter((state) => states.includes(state))).size).toBe(13);
});

test('the API gives all that it gave then', async () => {
  for (const [api, answers] of [[ann, recorded.ann] as const, [admin, recorded.admin] as const]) {
    for (const [path, answer] of Object.entries(answers)) {
      const { body } = await api.send('GET', path, { headers: { 'a2a-version': '1.0' } });
      expect({ [path]: body }).toMatchObject({ [path]: lasting(answer) });
    }
  }
  expect(await ann.events(task('archived'))).toMatchObject(recorded.events);
  expect(await ann.get('/v1/quotas/usage')).toMatchObject({ items: [{ used: { active_tasks: 5 } }] });
});

test('artifacts, spilled values, memory, session state and idempotency keys are of use', async () => {
  const { artifacts } = up.client;
  expect(await (await artifacts.get({ ...task('archived'), name: 'notes.txt' })).text()).toMatch('on Tuesdays');
  expect(await ann.get(`/v1/artifacts?ref=${recorded.upload}`)).toBe('An upload');
  expect((await up.client.get(recorded.tasks.completed)).output?.result).toBe('large '.repeat(700));
  const recalled = await ann.run({ team: 'desk', agent: 'recaller', session_id: 'talk', input: 'office' });
  expect(recalled.output?.result).toEqual(['Releases go out on Tuesdays', ['The office is shut on Fridays']]);
  const again = { agent: 'decliner', stop_conditions: { deadline: '100y', budget: '100y' } };
  expect(await ann.submit(again, 'rejected')).toMatchObject({ ...task('rejected'), state: 'rejected' });
});

test('each open task goes on to its end, and no stored step runs again', async () => {
  await admin.call('POST', '/v1/channels/resume', { key: { session_id: 'paused' } });
  await ann.answer(task('input_required'), 'green');
  const { task_id, questions } = await ann.task(task('auth_required'));
  await admin.call('POST', `/v1/tasks/${task_id}/answer`, { question_id: questions[0]?.question_id, answer: true });
  await ann.move(task('submitted'), 'accept');
  await ann.call('POST', `/v1/tasks/${recorded.tasks.halted}/resume`, { stop_conditions: { max_tasks: 2 } });
  await ann.move(task('failed'), 'retry');

  const results = {
    queued: 'later',
    running: ['stored', 'fresh'],
    sleeping: 'fresh',
    input_required: ['stored', 'green'],
    auth_required: 'refunded',
    waiting: ['one', 'two'],
    halted: ['one'],
    failed: 'stored',
  };
  for (const [name, result] of Object.entries(results)) {
    const ended = await admin.settled(task(name as keyof typeof results));
    expect({ [name]: ended }).toMatchObject({ [name]: { state: 'completed', output: { result } } });
  }
  expect(runsOf(await admin.task(task('running')))[0]).toBe('initial:lost');
  expect(await ann.move(task('completed'), 'accept')).toMatchObject({ state: 'archived' });
  expect((await hook.hears('COMPLETED')).headers['x-a2a-notification-token']).toBe('for-the-hook');
});

test("the data is marked as this release's, so that an older one refuses what this one writes", async () => {
  const file = join(project.dir, 'later.jsonl.gz');
  await succeeds(launch(project, ['backup', file]));
  const [header = ''] = gunzipSync(readFileSync(file)).toString().split('\n', 1);
  expect(JSON.parse(header)).toMatchObject({ format: FORMAT, partitions: 2 });
});
