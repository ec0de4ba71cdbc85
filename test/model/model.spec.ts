import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, jest, test } from '@jest/globals';
import getPort from 'get-port';
import { createTestMesh, loadAgents, type TestMeshOptions } from 'handbrain/testing';
import type { Agent, Capability, Task } from '#sdk';
import { runsOf } from '../support/api.js';
import { ModelServer, type Answer, type Asked } from '../support/model-server.js';
import { Project, until } from '../support/up.js';

const KEY = 'the-key-of-the-tests';
/** A call with the server's default usage costs 0.12. */
const PRICE = { input: 1000, output: 2000, cache_read: 100 };
const NEVER = new Promise<never>(() => undefined);

let project: Project;
let server: ModelServer;
let provider = 'anthropic';

beforeAll(async () => {
  project = await Project.create();
  process.env.MODEL_KEY = KEY;
});
beforeEach(async () => {
  server = await new ModelServer(() => ({ text: 'Hello' })).start();
});
afterEach(() => {
  server.close();
  jest.restoreAllMocks();
});
afterAll(() => project.remove());

interface File {
  model?: object;
  [field: string]: unknown;
}

async function load({ model, ...file }: File = {}): Promise<Agent[]> {
  const whole = {
    agent_id: 'bot',
    capabilities: [{ name: 'help', description: 'Helps' }],
    instructions: 'Be brief.',
    model: { provider, name: 'tiny', base_url: server.url, api_key: '${MODEL_KEY}', price: PRICE, ...model },
    ...file,
  };
  return loadAgents(await project.write('bot.json', JSON.stringify(whole)));
}

/** Every turn replays from the top, so whatever is not stored would be asked for again. */
async function meshOf(file?: File, { agents = [], ...options }: Partial<TestMeshOptions> = {}) {
  return createTestMesh({ agents: [await load(file), ...agents], replay: true, patience: '60s', ...options });
}

/** One answer for each request, and the last for any more. */
function script(...answers: Answer[]): void {
  server.answer = () => answers[server.asked.length - 1] ?? answers.at(-1) ?? {};
}

const calls = (...list: NonNullable<Answer['calls']>): Answer => ({ calls: list });
const told = (nth: number) => server.asked[nth]?.last ?? [];
const busy = (status: number, headers?: Record<string, string>): Answer => ({
  error: { status, message: 'Slow down', headers },
});
const ask = { agent: 'bot', input: 'Hi' };

describe.each(['anthropic', 'openai-compatible'])('through %s', (name) => {
  beforeEach(() => {
    provider = name;
  });

  test('a chat has the instructions, the key, the options and the history of its session', async () => {
    const mesh = await meshOf({ model: { options: { temperature: 0 }, headers: { 'x-team': 'desk' } } });
    script({ text: 'Hello, 世界' }, { error: { status: 400, message: 'No' } }, { text: 'Again' });
    const first = await mesh.run({ ...ask, session_id: 'talk' });
    expect(first).toMatchObject({ state: 'completed', output: { result: 'Hello, 世界' }, usage: { cost: 0.12 } });
    await mesh.run({ agent: 'bot', input: 'This fails', session_id: 'talk' });
    await mesh.run({ agent: 'bot', input: 'And?', session_id: 'talk' });

    const { system, messages, tools, body, headers } = server.asked[2] as Asked;
    expect(system).toMatch(/^Be brief\.[^]*"help": Helps/);
    expect(messages.map(({ role, text }) => `${role}: ${text}`)).toEqual([
      'user: Hi',
      'assistant: Hello, 世界',
      'user: And?',
    ]);
    expect(tools).toEqual([]);
    expect(body).toMatchObject({ model: 'tiny', temperature: 0, max_tokens: 4096 });
    expect(headers).toMatchObject({
      'x-team': 'desk',
      ...(name === 'anthropic' ? { 'x-api-key': KEY } : { authorization: `Bearer ${KEY}` }),
    });
  });

  test('tokens reach the session before the reply ends, in few pieces, and with no secret', async () => {
    const mesh = await meshOf({}, { patience: '10ms' });
    const many = Array.from({ length: 500 }, (_, i) => `word${i} `);
    let goOn!: (token: string) => void;
    script({ text: [...many, KEY.slice(0, 9), new Promise((resolve) => (goOn = resolve))] });
    const { task_id } = await mesh.run(ask);
    await until('the words are out', async () => (await mesh.output(task_id)).join('') === many.join(''));
    goOn(KEY.slice(9));
    await until('it is done', async () => (await mesh.get(task_id)).state === 'completed');
    const pieces = await mesh.output(task_id);
    expect(pieces.join('')).toBe(`${many.join('')}[secret]`);
    expect(pieces.length).toBeLessThan(100);
  });

  test('cached tokens have their own price', async () => {
    script({ text: 'Hello', usage: { input: 100, cached: 1000, output: 10 } });
    expect((await (await meshOf()).run(ask)).usage?.cost).toBe(0.22);
  });

  test('a result has its schema, and each fault of a call goes back to the model', async () => {
    const output_schema = {
      type: 'object',
      properties: { n: { $ref: '#/$defs/n' } },
      $defs: { n: { type: 'number' } },
    };
    const mesh = await meshOf({ capabilities: [{ name: 'count', output_schema }] });
    const submitted = { result: { n: 3 }, confidence: 0.6, sources: ['a.md'], open_questions: ['Why?'] };
    script(
      { text: 'Three' },
      { thinking: 'Hm', text: '\n', ...calls(['guess', {}], ['submit', '{"result": '], ['submit', '[]']) },
      calls(['submit', { result: { n: 'three' } }], ['submit', { confidence: 7, mood: 1 }]),
      calls(['submit', submitted]),
    );
    expect(await mesh.run(ask)).toMatchObject({ output: submitted, usage: { cost: 0.48 } });
    expect([1, 2, 3].flatMap(told)).toEqual([
      expect.stringContaining('result must be object'),
      'Error: There is no tool "guess"',
      expect.stringContaining('must be a JSON object'),
      expect.stringContaining('must be a JSON object'),
      expect.stringContaining('result/n must be number'),
      expect.stringMatching(/mood: is not a known field; result: is missing; confidence: Too big/),
    ]);
    const sent = JSON.stringify(server.asked[3]?.body);
    expect(sent).toContain('"required":["result"],"additionalProperties":false,"$defs":{"n":');
    expect(sent).toContain(
      name === 'anthropic' ? '"thinking":"Hm","signature":"signed-2"' : '"reasoning_content":"Hm"',
    );
  });

  test('a busy provider is waited for as long as it asks, at no cost, with no retry and no stall', async () => {
    const mesh = await meshOf({ limits: { max_wait: '1h' } });
    const refusals = [429, 503, 529].flatMap((status) => Array<Answer>(4).fill(busy(status)));
    script(busy(429, { 'retry-after': '90' }), ...refusals, { text: 'At last' });
    const task = await mesh.run({ ...ask, stop_conditions: { max_retries: 0, max_stalled_turns: 2 } });
    expect(task).toMatchObject({ state: 'waiting', reason: { code: 'sleep' }, usage: { cost: 0 } });
    expect(await mesh.output(task.task_id)).toEqual([expect.stringMatching(/busy.* 90 s: HTTP 429: Slow down/)]);
    await mesh.advance('89s');
    expect(server.asked).toHaveLength(1);
    await mesh.advance('1s');
    expect(server.asked).toHaveLength(2);
    await mesh.advance('1h');
    const done = await mesh.get(task.task_id);
    expect(done).toMatchObject({ output: { result: 'At last' }, usage: { cost: 0.12 } });
    expect(runsOf(done)).toEqual(['initial:submitted']);
    expect(await mesh.output(task.task_id)).toHaveLength(13 + 1);
  });

  test('so is one that says within its stream that it is overloaded', async () => {
    const mesh = await meshOf();
    script({ text: 'Half', end: 'overloaded' }, { text: 'Whole' });
    const { task_id } = await mesh.run({ ...ask, stop_conditions: { max_retries: 0 } });
    await mesh.advance('1s');
    expect((await mesh.get(task_id)).output?.result).toBe('Whole');
  });

  test.each<[string, Answer, RegExp, number]>([
    ['a bad key', { error: { status: 401, message: `Bad key ${KEY}` } }, /HTTP 401: Bad key \[secret\]/, 0],
    ['a bad request', { error: { status: 400, message: 'Too long' } }, /"tiny" failed: HTTP 400: Too long/, 0],
    ['an empty account', { error: { status: 429, type: 'insufficient_quota', message: 'Pay' } }, /429: Pay/, 0],
    ['a reply cut at the limit', { text: 'Half', end: 'length' }, /cut off, at limits.max_output_tokens of 4096/, 0.12],
    ['a refusal', { text: 'No', end: 'refusal' }, /refused to answer/, 0.12],
  ])('%s fails at once, with its cause', async (_what, answer, cause, cost) => {
    script(answer);
    expect(await (await meshOf()).run(ask)).toMatchObject({
      state: 'failed',
      reason: { code: 'not_retryable', message: expect.stringMatching(cause) },
      usage: { cost },
    });
  });

  test.each<[string, Answer, RegExp]>([
    ['ends early', { text: 'Half', end: 'early' }, /broke off|without a finish reason/],
    ['is reset', { text: 'Half', end: 'reset' }, /broke off/],
    ['stalls', { text: ['Half', NEVER] }, /was silent for 2s/],
    ['is an error of the server', { error: { status: 500, message: 'Oops' } }, /HTTP 500: Oops/],
  ])('a reply that %s is no result, is charged in full, and is asked for again', async (what, answer, cause) => {
    const mesh = await meshOf({ limits: what === 'stalls' ? { max_silence: '2s' } : {} });
    script(answer, { text: 'Whole' });
    const { task_id, runs } = await mesh.run(ask);
    expect(runs).toMatchObject([{ outcome: 'failed', error: expect.stringMatching(cause) }]);
    expect(runs[0]?.cost).toBeGreaterThan(4096 * 0.002);
    await mesh.advance('1s');
    expect((await mesh.get(task_id)).output?.result).toBe('Whole');
  });

  test('a cancel closes the request', async () => {
    const mesh = await meshOf({}, { patience: '10ms' });
    script({ text: ['Half', NEVER] });
    const { task_id } = await mesh.run(ask);
    const { closed } = await until('it is asked', () => server.asked[0]);
    expect((await mesh.cancel(task_id)).state).toBe('canceled');
    await closed;
  });
});

describe('a call', () => {
  beforeEach(() => {
    provider = 'openai';
  });

  test('has the goal, the handoff and the input, and on rework the result and the reason', async () => {
    const mesh = await meshOf();
    const spec = { goal: 'Sum up', known_facts: ['It rains'], constraints: { words: 5 }, input: { n: 1 } };
    const { task_id } = await mesh.run({ agent: 'bot', ...spec });
    await mesh.rework(task_id, 'Shorter');
    expect(told(0)[0]?.split('\n\n')).toEqual([
      '<goal>\nSum up\n</goal>',
      '<known_facts>\n["It rains"]\n</known_facts>',
      '<constraints>\n{"words":5}\n</constraints>',
      '<input>\n{"n":1}\n</input>',
    ]);
    expect(told(1)[0]).toMatch(/<your_last_result>\n.*Hello[^]*<reason_for_rework>\nShorter/);
    expect(server.asked[0]?.body).toMatchObject({ max_completion_tokens: 4096 });
    expect(server.asked[0]?.body).not.toHaveProperty('max_tokens');
  });

  test('is not made unless the most that it can cost fits, which is also what it costs without a usage', async () => {
    const mesh = await meshOf({ limits: { max_output_tokens: 10 } });
    script({ text: 'Hello', usage: null });
    const input = '雨'.repeat(1000);
    const { task_id, reason } = await mesh.run({ agent: 'bot', input, stop_conditions: { max_cost: 3 } });
    expect(reason?.code).toBe('max_cost');
    expect(server.asked).toEqual([]);
    const { state, usage } = await mesh.resume(task_id, { max_cost: 5 });
    expect([state, usage?.cost]).toEqual(['completed', reason?.actual]);
  });

  test('pays for tokens that only the total has', async () => {
    script({ text: 'Hello', usage: { input: 100, output: 10, total: 200 } });
    expect((await (await meshOf()).run(ask)).usage?.cost).toBe(0.3);
  });

  test('to a server that is down costs nothing', async () => {
    const mesh = await meshOf({ model: { base_url: `http://127.0.0.1:${await getPort()}/v1` } });
    expect((await mesh.run(ask)).runs).toMatchObject([{ cost: 0, error: expect.stringContaining('Cannot reach') }]);
  });

  test('ends at its timeout, however long it may be silent', async () => {
    script({ text: ['Half', NEVER] });
    const { runs } = await (await meshOf({ limits: { timeout: '100ms' } })).run(ask);
    expect(runs[0]?.error).toContain('longer than its timeout of 100ms');
  });

  test('waits no longer than max_wait, and a retry then asks once more', async () => {
    const mesh = await meshOf({ limits: { max_wait: '1m' } });
    const date = new Date(Date.now() + 600_000).toUTCString();
    script(busy(429, { 'retry-after-ms': '40000' }), busy(429, { 'retry-after': date }), { text: 'Now' });
    const { task_id } = await mesh.run(ask);
    await mesh.advance('39s');
    expect(server.asked).toHaveLength(1);
    await mesh.advance('1h');
    expect((await mesh.get(task_id)).reason?.message).toMatch(/is busy.*max_wait of 1m: HTTP 429: Slow down/);
    expect((await mesh.retry(task_id)).output?.result).toBe('Now');
    expect(server.asked).toHaveLength(3);
  });

  test('may give its structured result as text, but must state a confidence that is required', async () => {
    const mesh = await meshOf({ capabilities: [{ name: 'count', output_schema: { n: 'number' } }] });
    const fenced = { text: '```json\n{"n": 3}\n```' };
    script(fenced, fenced, calls(['submit', { result: { n: 3 }, confidence: 0.9 }]));
    expect((await mesh.run(ask)).output?.result).toEqual({ n: 3 });
    expect((await mesh.run({ ...ask, acceptance: { min_confidence: 0.5 } })).output?.confidence).toBe(0.9);
    expect(told(2)[0]).toContain('must state its confidence');
  });
});

describe('in a team', () => {
  const agentOf = (agent_id: string, run: Capability['run']): Agent => ({
    agent_id,
    capabilities: [{ name: agent_id, description: `Does the work of a ${agent_id}`, run }],
  });
  const writer = agentOf('writer', (input, { feedback, handoff }) => ({
    result: [input, feedback, ...handoff.known_facts.map((fact) => (fact as { result: unknown }).result)]
      .filter(Boolean)
      .join('+'),
    confidence: 0.4,
  }));
  const teams = [{ team: { name: 'desk', leader: 'bot' } }];
  const desk = { team: 'desk', input: 'Go' };
  const give = (name: string, input: unknown, more?: object): [string, object] => [
    'delegate',
    { name, agent: 'writer', goal: 'Write', input, ...more },
  ];
  const accept = (name: string): [string, object] => ['accept', { name }];
  const resultsIn = (texts: string[]) => texts.map((text) => (JSON.parse(text) as { result: unknown }).result);

  test('its leader discovers, delegates in parallel, reworks, asks and accepts', async () => {
    let arrived = 0;
    const pair = agentOf('pair', async (input, ctx) => {
      await ctx.step('meet', () => (arrived += 1));
      await ctx.sleep('wait', '1s');
      return { result: [input, ctx.feedback].join() };
    });
    const mesh = await meshOf({}, { agents: [writer, pair], teams });
    script(
      calls(['discover', {}]),
      calls(give('a', 'A', { agent: 'pair' }), give('b', 'B', { agent: 'pair', team: '', depends_on: null })),
      calls(accept('a'), ['rework', { name: 'b', reason: 'More' }]),
      calls(give('c', 'C', { depends_on: ['a'] }), ['ask', { question: 'Print?', choices: ['yes', 'no'] }]),
      calls(['submit', { result: 'Done' }], accept('b'), accept('c')),
    );
    const { task_id } = await mesh.run(desk);
    expect(arrived).toBe(2);
    await mesh.advance('2s');
    const { questions } = await mesh.get(task_id);
    expect(questions).toMatchObject([{ question: 'Print?', schema: { enum: ['yes', 'no'] } }]);
    const done = await mesh.answer(task_id, questions[0]?.question_id ?? '', 'yes');

    expect(done).toMatchObject({ state: 'completed', output: { result: 'Done', open_questions: [] } });
    expect(server.asked).toHaveLength(5);
    expect(JSON.parse(told(1)[0] ?? '')).toMatchObject([{ agent: 'pair' }, { agent: 'writer', capability: 'writer' }]);
    expect(resultsIn([...told(2), ...told(3)])).toEqual(['A,', 'B,', undefined, 'B,More']);
    expect(told(4)).toEqual([expect.stringMatching(/"confidence":0.4.*"C\+A,"/), 'yes']);
    for (const name of ['a', 'b', 'c']) expect((await mesh.child(task_id, name)).state).toBe('accepted');
  });

  test('only a leader has those tools, unless the file says otherwise', async () => {
    await (await meshOf()).run(ask);
    await (await meshOf({ leader: true })).run(ask);
    await (await meshOf({ leader: false }, { teams })).run(desk);
    expect(server.asked.map(({ tools }) => tools.join())).toEqual([
      '',
      'discover,delegate,accept,rework,ask,submit',
      '',
    ]);
  });

  test('what a leader gets wrong or may not do goes back to it, and a long result is cut', async () => {
    const mesh = await meshOf(
      { limits: { max_tool_result: 300 } },
      { agents: [writer, agentOf('spy', () => NEVER)], teams },
    );
    script(
      calls(
        give('a', 'x'.repeat(1000)),
        give('a', 'Again'),
        give('b', 'B', { depends_on: ['a'] }),
        give('c', 'C', { agent: 'wirter' }),
        give('d', 'D', { agent: 'spy' }),
        give('e', 'E', { agent: undefined }),
        accept('a'),
        accept('z'),
      ),
      calls(accept('a'), accept('c')),
      { text: 'Done' },
    );
    expect((await mesh.run({ ...desk, permissions: ['agent:writer'] })).state).toBe('completed');
    expect([...told(1), ...told(2)]).toEqual(
      [
        /"confidence":0.4.*x\n\[Cut off: \d+ more/,
        /There is a task "a" already/,
        /only on tasks accepted in an earlier reply/,
        /rejected.*The nearest is \\"writer/,
        /rejected.*is not permitted/,
        /must name a capability/,
        /has not come back/,
        /no task "z"/,
        /accepted/,
        /"c" has no result/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  test('a leader is reminded of what it has not reviewed, and its result then says so', async () => {
    const mesh = await meshOf({}, { agents: [writer], teams });
    script(calls(give('a', 'A')), { text: 'Done' });
    const { task_id, output } = await mesh.run(desk);
    expect(told(2)[0]).toContain('You have not accepted "a"');
    expect(output?.open_questions).toEqual(['The result of the task "a" was never accepted']);
    expect((await mesh.child(task_id, 'a')).reason?.code).toBe('unreviewed');
  });

  test('the rounds are bounded, and the model is told of the last', async () => {
    const mesh = await meshOf({ limits: { max_rounds: 3 } }, { teams });
    script(calls(['guess', {}]));
    expect((await mesh.run(desk)).reason?.message).toMatch(/max_rounds of 3.*no tool "guess"/);
    expect(server.asked.map(({ last }) => last.join().includes('last reply'))).toEqual([false, false, true]);
  });

  describe('after a retry', () => {
    const down: Answer = { error: { status: 500, message: 'Oops' } };
    const failing = (times: number) =>
      agentOf('flaky', () => {
        if (times-- > 0) throw Object.assign(new Error('Out of ink'), { retryable: false });
        return { result: 'Mended' };
      });
    const start = calls(give('f', 'F', { agent: 'flaky' }), give('a', 'A'));

    async function retried(flaky: Agent): Promise<Task> {
      const mesh = await meshOf({}, { agents: [writer, flaky], teams });
      const { task_id } = await mesh.run(desk);
      await mesh.advance('1m');
      return mesh.get(task_id);
    }

    test('no answered call is made again, though a child fails once more', async () => {
      script(start, calls(accept('a')), down, { text: 'Done' });
      expect(runsOf(await retried(failing(2)))).toEqual(['initial:failed', 'retry:submitted']);
      expect(server.asked.map(({ round }) => round)).toEqual([0, 1, 2, 2]);
    });

    test('a conversation that goes another way gets no answer that was meant for the first', async () => {
      script(
        start,
        calls(give('b', 'First'), give('c', 'Same'), ['rework', { name: 'a', reason: 'Longer' }]),
        down,
        calls(give('b', 'Second'), give('c', 'Same'), ['rework', { name: 'a', reason: 'Shorter' }]),
        calls(...['f', 'a', 'b', 'c'].map(accept), ['submit', { result: 'Done' }]),
      );
      const { state, children } = await retried(failing(1));
      expect(server.asked.map(({ round }) => round)).toEqual([0, 1, 2, 1, 2]);
      expect(resultsIn(told(3))).toEqual(['Mended', 'A']);
      expect(resultsIn(told(4))).toEqual(['Second', 'Same', 'A+Longer']);
      expect(told(4)[2]).toContain('already sent it back, with the reason: Longer');
      expect([state, children.length]).toEqual(['completed', 5]);
    });
  });

  test('on rework, a task that the leader gives again as it was is not done again', async () => {
    const mesh = await meshOf({}, { agents: [writer], teams });
    const finish = calls(accept('a'), accept('b'), ['submit', { result: 'Done' }]);
    script(calls(give('a', 'A'), give('b', 'B')), finish, calls(give('a', 'A'), give('b', 'Better')), finish);
    const { task_id } = await mesh.run(desk);
    expect(await mesh.rework(task_id, 'Mend b')).toMatchObject({ state: 'completed', children: { length: 3 } });
    expect(resultsIn(told(3))).toEqual(['A', 'Better']);
    expect((await mesh.child(task_id, 'a')).runs).toHaveLength(1);
  });

  test('it is a named reviewer, and sees no history as one', async () => {
    const mesh = await meshOf({}, { agents: [writer] });
    const verdict = (result: object) => calls(['submit', { result }]);
    script(
      verdict({ decision: 'rework' }),
      verdict({ decision: 'rework', reason: 'More' }),
      verdict({ decision: 'accept' }),
    );
    await mesh.run({ agent: 'writer', input: 'Earlier', session_id: 'talk' });
    const task = await mesh.run({ agent: 'writer', input: 'A', reviewer: 'bot', session_id: 'talk' });
    expect(task).toMatchObject({ state: 'completed', output: { result: 'A+More' } });
    expect(server.asked[0]?.messages).toMatchObject([{ text: expect.stringContaining('"result":"A"') }]);
    expect(told(1)[0]).toContain("required property 'reason'");
  });
});

describe('its file', () => {
  test('declares the model, and warns if it has no price', async () => {
    const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
    const agents = await load({ model: { price: undefined } });
    expect(agents[0]?.model).toBe('tiny');
    expect(warn).toHaveBeenCalledWith(expect.stringContaining('has no model.price'));
    expect(await createTestMesh({ agents, patience: '60s' }).run(ask)).toMatchObject({
      state: 'completed',
      usage: { cost: 0 },
    });
  });

  test('sends no key that it does not name', async () => {
    jest.replaceProperty(process, 'env', { ...process.env, ANTHROPIC_API_KEY: 'ambient' });
    await (await meshOf({ model: { provider: 'anthropic', api_key: undefined } })).run(ask);
    expect(server.asked[0]?.headers['x-api-key']).toBe('');
  });

  test.each<[File, string]>([
    [{ instructions: undefined }, 'instructions: is missing'],
    [{ model: { provider: 'acme' } }, 'model.provider: Invalid option'],
    [{ model: { provider: 'openai-compatible', base_url: undefined } }, 'model.base_url: is missing'],
    [{ model: { api_key: '${NO_SUCH_KEY}' } }, 'model.api_key: the environment variable NO_SUCH_KEY is not set'],
    [{ model: { price: { input: 1 } } }, 'model.price.output: is missing'],
    [{ model: { options: { max_tokens: 9 } } }, 'model.options.max_tokens: is set by the adapter'],
    [{ limits: { max_wait: 30 } }, 'limits.max_wait: "30" is not a duration'],
    [{ limits: { rounds: 3 } }, 'limits.rounds: is not a known field'],
  ])('is refused with %j', async (file, cause) => {
    await expect(load(file)).rejects.toThrow(cause);
  });
});
