import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import type { AuditEntry, IssuedToken, MemoryEntry, Page, Problem, Session, Task } from '#contracts';
import { MAX_AGENTS, range, subjects } from '#contracts';
import { Api, sessionPath, TOKEN } from '../support/api.js';
import { Mesh, type Member } from '../support/mesh.js';
import { Peer, type Answer } from '../support/peer.js';
import { textsOf } from '../support/stream.js';
import { until } from '../support/up.js';

const MODEL_API_KEY = 'sk-the-key-of-a-model';
const AGENTS = ['parrot', 'same', 'matcher', 'leaky', 'reluctant', 'crashing', 'environment'];

const mesh = new Mesh({ HANDBRAIN_LOG: 'debug', HANDBRAIN_LOG_PAYLOADS: 'true' });
let worker: Member;
let workerToken: string;

const issue = async (request: object) => (await mesh.api.call<IssuedToken>('POST', '/v1/tokens', request)).token;

beforeAll(async () => {
  await mesh.start();
  workerToken = await issue({ user: 'hands', role: 'worker', agents: AGENTS });
  worker = await mesh.worker(['awkward', 'environment.yaml'], { token: workerToken, env: { MODEL_API_KEY } });
});
afterAll(() => mesh.remove());

describe("users' text", () => {
  const AWKWARD = [
    '*',
    '>',
    'a.b.* c',
    '{0}:tree:}',
    '__proto__',
    'constructor',
    'x\tadd\ttimers\t\0$&\'"\\%00',
    'a\r\nSet-Cookie: b=c\r\n\r\ndata: {}\n\nid: 7',
    '\x1b[2J\x1b]0;title\x07\x9b31m\u202e\u2028end',
    '../../x?y#z',
    '汉'.repeat(256),
  ];
  const tasks: Task[] = [];

  test.each(AWKWARD)(
    '%j stays itself as a user, session, key, goal, step, artifact, child and output',
    async (text) => {
      const api = new Api(mesh.api.url, await issue({ user: text }));
      const inUrl = encodeURIComponent(text);
      const spec = { capability: 'parrot', session_id: text, goal: text, input: text };
      const key = text.replace(/[^ -~]/g, '_');
      const created = await api.submit(spec, key);
      await api.answer(created, text);
      const task = await api.settled(created);
      tasks.push(task);
      const result = JSON.stringify({ step: text, child: { [text]: text }, answer: text, stored: text });
      expect([task.owner, task.session_id, task.goal, JSON.stringify(task.output?.result)]).toEqual([
        text,
        text,
        text,
        result,
      ]);
      expect((await api.submit(spec, key)).task_id).toBe(task.task_id);

      // A name that worked as a wildcard would bring the others' tasks and events.
      const listed = await mesh.api.list({ owner: text, session_id: text });
      expect(listed.map(({ name }) => name)).toEqual([text, null]);
      const session = await api.get<Session>(sessionPath(text));
      expect([session.history.length, Object.entries(session.state)]).toEqual([1, [[text, text]]]);
      const stream = await api.stream(`${sessionPath(text)}/events`);
      const events = await stream.through(({ type }) => type === 'task.completed');
      await stream.close();
      expect([textsOf(events), events.filter(({ task_id }) => !task_id?.startsWith(task.task_id))]).toEqual([
        [text],
        [],
      ]);

      const download = await api.fetch('GET', `/v1/tasks/${task.task_id}/artifacts/${inUrl}`);
      const [, filename = ''] = (download.headers.get('content-disposition') ?? '').split("UTF-8''");
      expect([await download.text(), decodeURIComponent(filename), download.headers.has('set-cookie')]).toEqual([
        text,
        text,
        false,
      ]);

      const { items } = await mesh.api.get<Page<AuditEntry>>(`/v1/audit?action=task.create&actor=user:${inUrl}`);
      expect(items.map(({ actor, target }) => [actor, target])).toEqual([[`user:${text}`, task.task_id]]);
    },
  );

  test('no name is part of a subject, and a key in Redis has one only as JSON, after its hash tag', async () => {
    const keys = await mesh.inRedis((redis) => redis.keys('*'));
    const bare = keys.map((key) => key.replace(/(?<=^handbrain:\{[\w:]+\}:.*)"(\\.|[^"\\\t\r\n])*"$/s, 'TEXT'));
    expect(
      bare.filter((key) => !/^handbrain:(\{[\w:]+\}:)?[\w:-]+$/.test(key) || /__proto__|constructor/.test(key)),
    ).toEqual([]);
    const { state } = await mesh.inNats((manager) =>
      manager.streams.info('HANDBRAIN_OUTPUT', { subjects_filter: '>' }),
    );
    expect(Object.keys(state.subjects ?? {})).toEqual(AWKWARD.map(() => expect.stringMatching(/^hb\.output\.\w{16}$/)));
  });

  test("a team's name is a word or is refused, and its memory keeps any text", async () => {
    for (const name of ['constructor', 'a.b', 'toString', '团队']) {
      const path = `/v1/teams/${encodeURIComponent(name)}`;
      await mesh.api.call('PUT', path, { team: { leader: 'same' } });
      expect((await mesh.api.run({ team: name, input: 1 })).team).toBe(name);
      await mesh.api.call('POST', `${path}/memory`, { text: AWKWARD.join() });
      expect((await mesh.api.get<Page<MemoryEntry>>(`${path}/memory`)).items.map(({ text }) => text)).toEqual([
        AWKWARD.join(),
      ]);
    }
    for (const name of AWKWARD.filter((one) => one !== 'constructor')) {
      const { status } = await mesh.api.send('PUT', `/v1/teams/${encodeURIComponent(name)}`, {
        body: { team: { leader: 'same' } },
      });
      expect([name, status]).toEqual([name, 400]);
    }
  });

  test('half of a surrogate pair is kept, and is not the character that would replace it', async () => {
    const halves = ['\ud83d', '\ufffd'];
    const done = await Promise.all(
      halves.map((text) => mesh.api.run({ capability: 'same', session_id: text, input: text })),
    );
    expect(done.map(({ session_id, output }) => [session_id, output?.result])).toEqual(
      halves.map((text) => [text, text]),
    );
  });

  test('the terminal gets no control character, and no line that text has started', async () => {
    const [breaks, escapes] = [tasks[7]?.task_id ?? '', tasks[8]?.task_id ?? ''];
    const commands = [
      ['tasks'],
      ['inbox'],
      ['audit', '--limit', '500'],
      ['token', 'list'],
      ['show', escapes],
      ['watch', escapes],
      ['show', breaks],
    ];
    for (const { stdout, stderr, exited } of await Promise.all(commands.map((words) => mesh.cli(...words)))) {
      expect([await exited, stdout.length > 0]).toEqual([0, true]);
      expect(stdout + stderr).not.toMatch(/(?!\n)[\p{Cc}\u202e\u2028]|^Set-Cookie/mu);
    }
  });
});

describe('limits', () => {
  const nested = (levels: number) => '['.repeat(levels) + ']'.repeat(levels);
  const task = (fields: object) => ({ body: { capability: 'same', ...fields } });

  test.each([
    ['nested more than 256 levels', 413, { body: `{"capability":"same","input":${nested(4_000_000)}}` }],
    ['deliverables must contain no more than 10000', 400, task({ deliverables: Array(10_001).fill('a') })],
    ['the limit is 131072', 400, task({ acceptance: { schema: { type: 'string', title: 'x'.repeat(140_000) } } })],
    ['is not a duration', 400, task({ stop_conditions: { budget: 'x'.repeat(1_000_000) } })],
    ['headers are larger than the limit of 16384', 431, { headers: { cookie: 'x'.repeat(20_000) } }],
  ])('a short problem says: %s', async (cause, status, sending) => {
    const { body } = await mesh.api.send<Problem>('POST', '/v1/tasks', sending);
    expect([body.status, body.detail, body.detail.length < 500]).toEqual([
      status,
      expect.stringContaining(cause),
      true,
    ]);
  });

  test('the longest session id can be named in a path', async () => {
    const session_id = '🕵️'.repeat(256);
    await mesh.api.run({ capability: 'same', session_id });
    expect((await mesh.api.get<Session>(sessionPath(session_id))).session_id).toBe(session_id);
  });

  test('a worker that bypasses the SDK is held to them too', async () => {
    const ids = range(0, MAX_AGENTS).map((n) => `a${n}`);
    const token = await issue({ tenant: 'crowded', user: 'bare', role: 'worker', agents: ids });
    const peer = await Peer.withToken(mesh.nats.server.port, token);
    const register = async (named: string[], ...capabilities: object[]) => {
      const agents = named.map((agent_id) => ({
        declaration: { agent_id, version: '1', capabilities },
        slots: 1,
        busy: 0,
      }));
      return (await peer.ask(subjects.registry(peer.name, 'register'), { environment: 'default', agents })).err
        ?.message;
    };
    expect(await register(['a0'], { name: 'c', description: 'x'.repeat(800_000) })).toContain('the limit is 786432');
    expect(await register(['a0'], { name: 'c', input_schema: { pattern: '(' } })).toContain('The schema is invalid');
    expect([await register(['a0']), await register(ids.slice(1))]).toEqual([
      undefined,
      expect.stringContaining('the limit is 5000'),
    ]);

    const turn = { task_id: '0'.repeat(26), turn_id: 't', seen: 0, reached: 0 };
    const calls = [{ kind: 'step', name: 'large', value: 'x'.repeat(300_000) }];
    const { response } = await peer.ask<Answer[]>(subjects.runtime(peer.name, 0, 'commands'), [
      { type: 'report', ...turn, calls },
    ]);
    expect(response?.[0]?.err?.message).toContain('the limit of 262144 bytes');
    await peer.nats.close();
  });

  test('brackets in a text are not depth', async () => {
    const input = { text: `\\"${nested(40_000)}\\`, deep: JSON.parse(nested(254)) as unknown };
    expect((await mesh.api.run({ capability: 'same', input })).state).toBe('completed');
  });

  test('a pattern that would backtrack for ever rejects its input, or fails its criterion', async () => {
    const input = `${'a'.repeat(100)}!`;
    expect((await mesh.api.run({ capability: 'matcher', input })).reason?.code).toBe('input_schema');
    const acceptance = { schema: { type: 'string', pattern: '^(?=a)(a+)+$' } };
    const halted = await mesh.api.reaches(
      await mesh.api.submit({ capability: 'same', input, acceptance, stop_conditions: { max_rework: 0 } }),
      'halted',
    );
    expect(halted.unmet).toEqual([expect.stringContaining('cannot be checked against its schema')]);
  });
});

describe('secrets', () => {
  const secretsIn = (value: unknown) => {
    const secrets = [
      TOKEN,
      workerToken,
      MODEL_API_KEY,
      'the-password-of-a-database',
      mesh.redis.server.password,
      mesh.nats.server.password,
    ];
    return secrets.filter((secret) => JSON.stringify(value).includes(secret));
  };

  test("an agent's errors, reasons and output are stored and sent without them", async () => {
    const [leaky, reluctant] = await Promise.all([
      mesh.api.run({ capability: 'leaky' }),
      mesh.api.run({ capability: 'reluctant' }),
    ]);
    const hidden = '[secret] [secret] postgres://app:[secret]@db/app';
    expect([leaky.runs[0]?.error, reluctant.negotiations[0]?.reason]).toEqual([
      `Failed with ${hidden}`,
      `Not with ${hidden}`,
    ]);
    expect(textsOf(await mesh.api.events(leaky))).toEqual([`Calling with ${hidden}`]);
    expect(JSON.stringify(await mesh.api.get(`/v1/tasks/${leaky.task_id}/log`))).toContain(`Refused ${hidden}`);
    // The servers' own files.
    expect([await mesh.project.holds(workerToken), await mesh.project.holds(MODEL_API_KEY)]).toEqual([false, false]);
  });

  test("a command gets none of its worker's", async () => {
    const result = (await mesh.api.run({ capability: 'environment' })).output?.result;
    expect([result, secretsIn(result)]).toEqual([expect.stringMatching(/^PATH=/m), []]);
    expect(result).not.toContain('HANDBRAIN_');
  });

  test('one that is sent in the wrong place is not sent back', async () => {
    const replies = await Promise.all([
      mesh.api.send('GET', `/v1/tasks/${workerToken}`),
      mesh.api.send('GET', `/nowhere?token=${TOKEN}`),
      mesh.api.send('POST', '/v1/tasks', { body: { capability: `${'x'.repeat(50)} ${workerToken}` } }),
    ]);
    for (const { body } of replies) expect(JSON.stringify(body)).toContain('[secret]');
  });

  test('a connection that fails does not tell its password', async () => {
    const [password, at] = ['a-wrong-password', (port: number) => `127.0.0.1:${port}`];
    const redis = mesh.launch(['serve', 'state'], {
      HANDBRAIN_REDIS_URL: `redis://:${password}@${at(mesh.redis.server.port)}`,
    });
    const ended = [
      mesh.launch(['serve', 'state'], { HANDBRAIN_REDIS_URL: `redis://:${password}/#@${at(mesh.redis.server.port)}` }),
      mesh.launch(['serve', 'registry'], {
        HANDBRAIN_NATS_URL: `nats://registry:${password}@${at(mesh.nats.server.port)}`,
      }),
      mesh.launch(['serve', 'state'], { HANDBRAIN_ARTIFACTS: `s3://key:${password}@bucket` }),
      mesh.launch(['tasks'], { HANDBRAIN_URL: `htp://ada:${password}@${at(0)}`, HANDBRAIN_TOKEN: TOKEN }),
    ];
    expect(await Promise.all(ended.map(({ exited }) => exited))).toEqual([1, 1, 1, 1]);
    await until('Redis has refused', () => redis.stderr.includes('WRONGPASS'));
    process.kill(redis.pid, 'SIGKILL');
    for (const { stderr } of [redis, ...ended])
      expect([stderr === '', stderr.includes(password), secretsIn(stderr)]).toEqual([false, false, []]);
  });

  test('no log has one, also after a crash and an outage', async () => {
    await mesh.api.submit({ capability: 'crashing' });
    expect(await worker.process.exited).toBe(1);
    expect(worker.process.stderr).toMatch(/Failed with \[secret\][^]*Crashed with \[secret\]/);
    const trail = await mesh.api.get('/v1/audit?limit=500');
    await mesh.redis.stop('SIGKILL');
    await until('state has noticed', () => mesh.state.process.stderr.includes('ECONNREFUSED'));
    const logs = [worker, mesh.state, mesh.runtime, mesh.registry, mesh.gateway].map(
      ({ process }) => process.stdout + process.stderr,
    );
    expect(secretsIn([logs, trail])).toEqual([]);
  });
});
