import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import type { CauseCode, InboxKind, Problem } from '#contracts';
import { createClient, type Client, type InboxItem, type Page, type RootSpec, type Task, type Why } from '#sdk';
import { Api, TOKEN } from '../support/api.js';
import { Mesh } from '../support/mesh.js';
import { checkerOf, type Document } from '../support/openapi.js';
import { until } from '../support/up.js';

const wait = '100s';
const mesh = new Mesh();
let api: Api;
let admin: Client;
let faultOf: ReturnType<typeof checkerOf>;

beforeAll(async () => {
  await mesh.start('basic', 'inbox');
  api = mesh.api;
  admin = createClient({ url: api.url, token: TOKEN });
  faultOf = checkerOf(await api.get<Document>('/openapi.json'));
});
afterAll(() => mesh.remove());

async function person(user: string) {
  const { token } = await admin.createToken({ user });
  return { client: createClient({ url: api.url, token }), api: new Api(api.url, token) };
}

const expectDescribed = (schema: string, value: unknown) =>
  expect(faultOf(`#/components/schemas/${schema}`, value)).toBeUndefined();

const itemOf = ({ root_id }: Task, kind: InboxKind): Promise<InboxItem> =>
  until(`the inbox has a ${kind}`, async () => (await admin.inbox({ root_id, kind })).items[0]);

/** Runs the command that was printed for a task, with the words that a person would fill in. */
async function copy(printed: string, start: string, filled: Record<string, string> = {}): Promise<string> {
  const words = new RegExp(`handbrain (${start}.*)`).exec(printed)?.[1]?.split(' ') ?? [`no "${start}" in ${printed}`];
  const { stdout, stderr } = await mesh.cli(...words.map((word) => filled[word] ?? word));
  return (stdout + stderr).trim();
}

const approval = { question: 'Publish?', schema: { type: 'boolean' } };
const asks = (...input: object[]): RootSpec => ({ capability: 'asks', input });
const leads = (...input: object[]): RootSpec => ({ capability: 'leads', input });
const reviewed = (reviewer = 'person'): RootSpec => ({ capability: 'drafts', reviewer });
const crowded: RootSpec = {
  ...leads({ capability: 'echo' }, { capability: 'echo' }),
  stop_conditions: { max_tasks: 2 },
};

test('every kind is listed with what blocks work first, in pages, and its printed command settles it', async () => {
  const { client } = await person('owner');
  const specs: [InboxKind, RootSpec][] = [
    ['question', asks({ question: 'Which title?' }, { question: 'Which date?', about: { year: 2030 } })],
    ['approval', leads(asks(approval))],
    ['review', leads(reviewed())],
    ['halt', crowded],
    ['failure', { capability: 'stumbles' }],
    ['sign_off', leads({ capability: 'fails' })],
  ];
  const roots: Task[] = [];
  for (const [kind, spec] of specs) {
    roots.push(await client.submit(spec, { wait }));
    expect(await itemOf(roots.at(-1) as Task, kind)).toMatchObject({ to: 'owner' });
  }
  const [question, approve, review, halt, failure, done] = roots.map(({ task_id }) => task_id);
  const page = await until('both are asked', async () => {
    const found = await client.inbox();
    return found.items.length === 7 && found;
  });
  expect(page.items).toMatchObject([
    { kind: 'question', task_id: question, question: 'Which date?', about: { year: 2030 }, expires_at: null },
    { kind: 'question', task_id: question, question: 'Which title?' },
    { kind: 'approval', task_id: `${approve}-1`, root_id: approve },
    { kind: 'review', task_id: `${review}-1`, version: 1 },
    { kind: 'halt', task_id: halt, reason: { code: 'max_tasks', limit: 2 } },
    { kind: 'failure', task_id: failure, message: expect.stringContaining('Tripped') },
    { kind: 'sign_off', task_id: done, version: 1, expires_at: expect.any(String) },
  ]);
  expectDescribed('InboxPageDto', page);
  for (const { task_id } of page.items) {
    expectDescribed('TaskDto', await admin.get(task_id));
    expectDescribed('WhyDto', await admin.why(task_id));
  }
  const singly: Page<InboxItem>[] = [];
  do singly.push(await client.inbox({ limit: 1, cursor: singly.at(-1)?.next_cursor ?? undefined }));
  while (singly.at(-1)?.next_cursor);
  expect(singly.map(({ items }) => items)).toEqual(page.items.map((item) => [item]));

  const { stdout } = await mesh.cli('inbox', '--to', 'owner');
  expect(stdout).toMatch(/^question for owner, \d+\w ago: task \w+\n {2}Which date\? About: \{"year":2030\}\n/);
  expect(stdout).toMatch(/^sign_off for owner, \d+\w ago, expires in 6d/m);
  expect(
    await Promise.all([
      copy(stdout, `answer ${question}.q1`, { ANSWER: 'Tides' }),
      copy(stdout, `answer ${approve}\\S+ yes`),
      copy(stdout, `accept ${review}-1 --version 1`),
      copy(stdout, `resume ${halt} --max-tasks 4`),
      copy(stdout, `retry ${failure}`),
      copy(stdout, `accept ${done} --version 1`),
    ]),
  ).toEqual(page.items.slice(1).map(() => expect.stringMatching(/^(Answered|Task \S+ is \w+$)/)));
  await client.answer(question ?? '', `${question}.q2`, 'May');
  const ended = await Promise.all(roots.map((root) => api.settled(root)));
  expect(ended.map(({ output }) => output?.result)).toEqual([
    ['Tides', 'May'],
    [[true]],
    [{ text: 'First draft' }],
    [null, null],
    'Up again',
    ['failed'],
  ]);
  expect((await client.inbox()).items).toMatchObject(
    [failure, halt, review, approve, question].map((task_id) => ({ kind: 'sign_off', task_id })),
  );
  for (const root of roots) for (const event of await api.events(root)) expectDescribed('EventDto', event);
});

test.concurrent('only the addressee and an administrator see an item, or can settle it', async () => {
  const [author, legal] = await Promise.all([person('author'), person('legal')]);
  const to = { to: 'legal' };
  const cases: [InboxKind, RootSpec, string, (item: InboxItem) => object][] = [
    ['approval', asks({ ...approval, ...to }), 'answer', ({ question_id }) => ({ question_id, answer: true })],
    ['review', reviewed('user:legal'), 'accept', ({ version }) => ({ version })],
    ['halt', { ...crowded, inbox: { halt: to } }, 'resume', () => ({ stop_conditions: { max_tasks: 3 } })],
    ['failure', { capability: 'stumbles', inbox: { failure: to } }, 'retry', () => ({})],
    ['sign_off', { capability: 'echo', inbox: { sign_off: to } }, 'rework', () => ({ reason: 'Again' })],
  ];
  for (const [kind, spec, move, bodyFor] of cases) {
    const root = await author.client.submit(spec);
    const item = await itemOf(root, kind);
    const mine = async ({ client }: typeof author) => (await client.inbox({ root_id: root.task_id })).items;
    expect([await mine(author), await mine(legal)]).toEqual([[], [item]]);
    const settle = ({ api }: typeof author) =>
      api.send<Problem>('POST', `/v1/tasks/${item.task_id}/${move}`, { body: bodyFor(item) });
    expect([kind, (await settle(author)).status, await mine(legal)]).toEqual([kind, 403, [item]]);
    expect([kind, (await settle(legal)).status]).toEqual([kind, 200]);
  }
  await expect(author.client.inbox(to)).rejects.toMatchObject({ status: 403 });
});

test.concurrent('a review holds for the version that was read, and a rework can change the criteria', async () => {
  const { task_id } = await admin.submit(reviewed(), { wait });
  await admin.rework(task_id, 'Shorter', { version: 1, deliverables: ['text'] });
  const second = await admin.get(task_id, { wait });
  expect(second).toMatchObject({ state: 'submitted', review_request: { version: 2, to: 'admin' } });
  expectDescribed('TaskDto', second);
  await expect(admin.accept(task_id, { version: 1 })).rejects.toMatchObject({ status: 409 });
  const [late, { stdout }] = await Promise.all([
    mesh.cli('rework', task_id, 'Longer', '--version', '1'),
    mesh.cli('show', task_id),
  ]);
  expect([await late.exited, late.stderr]).toEqual([1, expect.stringMatching(/version/i)]);
  expect(stdout).toMatch(/Reviews\n.*version 1: rework, by user:admin: Shorter\n/);
  expect(stdout).toMatch(/version 2, by user:admin: \{"deliverables":\["text"\]\}/);
  expect(await copy(stdout, 'accept .* --version 2')).toBe(`Task ${task_id} is completed`);
});

test.concurrent('an item that expires takes its default, and leaves the inbox', async () => {
  const expires_in = '200ms';
  const ended = await Promise.all([
    api.run(asks({ ...approval, expires_in, default: false })),
    api.run({ ...reviewed(), inbox: { review: { expires_in, default: 'accept' } } }),
    api.run({ ...crowded, inbox: { halt: { expires_in } } }),
    api.submit({ capability: 'echo', inbox: { sign_off: { expires_in } } }).then((root) =>
      until('it is archived', async () => {
        const task = await api.task(root);
        return task.state === 'archived' && task;
      }),
    ),
  ]);
  expect(ended).toMatchObject([
    { state: 'completed', output: { result: [false] }, moves: [{ move: 'answer', by: 'expiry' }] },
    { state: 'completed', reviews: [{ decision: 'accept', by: 'expiry' }] },
    { state: 'canceled' },
    { reason: { code: 'sign_off_expired' } },
  ]);
  const kinds = async ({ root_id }: Task) => (await admin.inbox({ root_id })).items.map(({ kind }) => kind);
  expect(await Promise.all(ended.map(kinds))).toEqual([['sign_off'], ['sign_off'], [], []]);
  const waiting = await admin.submit(asks({ ...approval, expires_in: '3d', default: false }));
  expect(await itemOf(waiting, 'approval')).toMatchObject({ default: false, expires_at: expect.any(String) });
});

test.concurrent('a message, a retry and a reassignment are on the record', async () => {
  const listening = await admin.submit({ capability: 'listens' });
  const [failed, other] = await Promise.all([api.run({ capability: 'stumbles' }), api.run({ agent: 'fails' })]);
  await Promise.all([
    mesh.cli('message', listening.task_id, '你好'),
    admin.retry(failed.task_id),
    mesh.cli('reassign', other.task_id, '--agent', 'drafts'),
  ]);
  const by = 'user:admin';
  const ended = await Promise.all([listening, failed, other].map((task) => api.settled(task)));
  expect(ended).toMatchObject([
    { output: { result: { from: by, task_id: null, data: '你好' } }, moves: [{ move: 'message', by }] },
    { state: 'completed', moves: [{ move: 'retry', by }] },
    { state: 'completed', executor: 'drafts', moves: [{ move: 'reassign', by }] },
  ]);
  for (const task of ended) expectDescribed('TaskDto', task);
  expect((await mesh.cli('show', other.task_id)).stdout).toMatch(/Moves\n.* reassign, by user:admin/);
});

describe('a halt', () => {
  test.concurrent.each(['S1', 'S2', 'S3', 'S4'] as const)(
    'ends run under %s, which waits through a review',
    async (human) => {
      await admin.putTeam({ team: { name: human, leader: 'leads' }, transport: { human } });
      expect(await admin.run({ ...crowded, team: human })).toMatchObject({ state: 'halted' });
      const told: object[] = [];
      const task = await admin.run(
        { ...leads(reviewed()), team: human },
        { onReview: (review) => told.push(review) && admin.accept(review.task_id, { version: review.version }) },
      );
      expect([task.state, told]).toEqual(['completed', [{ task_id: task.children[0], version: 1, to: 'admin' }]]);
    },
  );

  test.concurrent('answers a wait on a child', async () => {
    const spec = { ...leads({ capability: 'sleeper', input: '1h' }), stop_conditions: { deadline: '2s' } };
    const root = await admin.submit(spec);
    const child = await api.child(root, 'part-0');
    await api.get(`/v1/tasks/${child.task_id}?wait=1h`);
    expect(await api.task(root)).toMatchObject({ state: 'halted', reason: { code: 'deadline' } });
    expect((await admin.why(child.task_id)).causes[0]).toMatchObject({ code: 'halt', task_id: root.task_id });
  });

  test.concurrent('ends "handbrain run" with the command that resumes it, and "watch" goes on through it', async () => {
    await admin.putTeam({ team: { name: 'tight', leader: 'leads', stop_conditions: { max_tasks: 2 } } });
    const run = await mesh.cli('run', '--team', 'tight', '--input', JSON.stringify(crowded.input));
    const id = /^error: Task (\w+) was halted: .*max_tasks/m.exec(run.stderr)?.[1] ?? run.stderr;
    expect([await run.exited, run.stdout]).toEqual([1, '']);
    const watch = mesh.project.launch(['watch', id], { HANDBRAIN_URL: api.url, HANDBRAIN_TOKEN: TOKEN });
    expect((await mesh.cli('show', id)).stdout).toMatch(/max_tasks +2 of 2\n/);
    await until('it shows the halt', () => watch.stdout.includes('tight: halted'));
    await copy(run.stderr, 'resume');
    expect(await watch.exited).toBe(0);
  });
});

describe('why', () => {
  const explained = ({ task_id }: Task, ...codes: CauseCode[]): Promise<Why> =>
    until(`${task_id} waits for ${codes.join()}`, async () => {
      const why = await admin.why(task_id);
      return why.causes.map(({ code }) => code).join() === codes.join() && why;
    });

  test.concurrent('goes down to what holds a tree up, and tells what was refused', async () => {
    const root = await admin.submit(
      leads(
        leads(asks({ ...approval, to: 'counsel' })),
        { capability: 'echo', depends_on: ['part-0'] },
        { capability: 'listens' },
        { capability: 'listens' },
        { capability: 'oversteps' },
        { capability: 'juggle' },
        { capability: 'drafts', reviewer: 'gated' },
      ),
    );
    expectDescribed(
      'WhyDto',
      await explained(root, 'approval', 'message', 'sleep', 'agent_review', 'running', 'depends_on'),
    );
    const { stdout } = await mesh.cli('why', root.task_id);
    expect(stdout).toMatch(/on user:counsel, began \d+\w ago\n.*Publish\?\n +handbrain answer \S+ yes\n/);
    expect(stdout).toMatch(/and 1 more like it.*\n.*a message, in "word"\n +handbrain message \S+ TEXT\n/);
    expect(stdout).toMatch(/\nRefused\n.*Call refused: delegate "self".*Rejected: .*juggle/s);
    await admin.cancel(root.task_id);
    await mesh.open(root);
    await explained(root, 'settled');
  });

  test.concurrent('knows what the dispatcher holds back, and its command lets the task go', async () => {
    const session_id = 'held';
    await admin.suspendChannel({ session_id });
    const first = await admin.submit({ capability: 'gated', session_id });
    const second = await admin.submit({ capability: 'echo', session_id });
    await copy((await mesh.cli('why', first.task_id)).stdout, 'channels resume --session held');
    await explained(first, 'running');
    expect((await explained(second, 'line')).causes[0].message).toContain(first.task_id);
    await mesh.open(first);
    await explained(second, 'sign_off');
  });
});
