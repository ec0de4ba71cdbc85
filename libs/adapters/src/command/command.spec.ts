import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { afterEach, expect, jest, test } from '@jest/globals';
import type { Agent, Capability, Context } from '#sdk';
import { adapter } from './command.js';

afterEach(() => {
  jest.restoreAllMocks();
});

const python = (code: string, ...args: string[]) => ({
  command: ['python3', '-c', `import json, os, sys\n${code}`, ...args],
});

function start(fields: object, input: unknown = null, given: Partial<Context> = {}) {
  const stop = new AbortController();
  const progress: string[] = [];
  const ctx: Partial<Context> = {
    signal: stop.signal,
    handoff: { goal: null, scope: null, known_facts: [], pending_items: [], references: [] },
    step: async (_name, fn) => fn({ idempotency_key: 'key', settle: jest.fn(), hold: jest.fn(), release: jest.fn() }),
    emit: (text) => Promise.resolve(void progress.push(text)),
    task: {} as Context['task'],
    ...given,
  };
  const file = adapter.fields.parse({ agent_id: 'script', capabilities: [{ name: 'work' }], ...fields });
  const { capabilities } = adapter.agentOf(file, tmpdir()) as Agent;
  const done = Promise.resolve((capabilities[0] as Capability).run(input, ctx as Context));
  return { done, progress, stop };
}

const permanent = (cause: string) => ({ retryable: false, message: expect.stringContaining(cause) });

test.each([
  ['{"result": null, "confidence": 0.5}', { result: null, confidence: 0.5 }],
  ['\ufeff{"tags": []}\r\n', { result: { tags: [] } }],
  ['null', { result: null }],
  ['  两行\n{text\r\n', { result: '  两行\n{text' }],
  ['', { result: '' }],
])('stdout %j becomes %j', async (text, output) => {
  expect(await start({ command: ['cat'], stdin: 'text' }, text).done).toEqual(output);
});

test('stdin: text takes the text field of an object, and refuses any other input', async () => {
  expect(await start({ command: ['cat'], stdin: 'text' }, { text: 'hi' }).done).toEqual({ result: 'hi' });
  await expect(start({ command: ['cat'], stdin: 'text' }, { text: 1 }).done).rejects.toMatchObject(
    permanent('must be a string'),
  );
});

test('arguments meet no shell, and the input may go unread', async () => {
  const { done } = start(python('print(sys.argv[1])', '$HOME; echo *'), 'x'.repeat(250_000));
  expect(await done).toEqual({ result: '$HOME; echo *' });
});

test('only the base and the named variables are passed on', async () => {
  jest.replaceProperty(process, 'env', {
    ...process.env,
    NAMED: 'a',
    UNNAMED: 'b',
    HANDBRAIN_TOKEN: 'c',
    LC_TIME: 'C',
  });
  const names = ['NAMED', 'LC_TIME', 'UNNAMED', 'HANDBRAIN_TOKEN'];
  const { done } = start({
    ...python('print(json.dumps([os.getenv(n) for n in sys.argv[1:]]))', ...names),
    env: ['NAMED'],
  });
  expect(await done).toEqual({ result: ['a', 'C', null, null] });
});

test('stderr is split at every kind of line end, and a long line is cut into pieces', async () => {
  const { done, progress } = start(python(String.raw`sys.stderr.write("one\r\n\ntwo\rthree\n" + "😀" * 99_999)`));
  await done;
  expect(progress.slice(0, 3)).toEqual(['one', 'two', 'three']);
  expect(progress.slice(3).join('')).toBe('😀'.repeat(99_999));
  expect(progress).toHaveLength(3 + 25);
});

test('a failure gives the exit code and the last lines of stderr, and may be retried', async () => {
  const { done } = start(python('for i in range(100): print("line", i, file=sys.stderr)\nsys.exit(3)'));
  await expect(done).rejects.toThrow(/^python3 exited with code 3:\nline 90\n.*line 99$/s);
  await expect(done).rejects.not.toHaveProperty('retryable');
});

test.each([
  [{ command: ['no-such-program-here'] }, 'no-such-program-here was not found on PATH'],
  [{ command: ['yes'] }, 'yes wrote more than the limit of 8388608 bytes'],
  [python(String.raw`sys.stdout.buffer.write(b"\xff")`), 'other than UTF-8'],
])('%j fails for good', async (fields, cause) => {
  await expect(start(fields).done).rejects.toMatchObject(permanent(cause));
});

test('a process that the program leaves behind does not hold up its result', async () => {
  expect(await start({ command: ['sh', '-c', 'sleep 1000 & echo done'] }).done).toEqual({ result: 'done' });
});

test('nor does one that has left its group with the pipes', async () => {
  const { result } = await start(
    python('import subprocess\nprint(subprocess.Popen(["sleep", "1000"], start_new_session=True).pid)'),
  ).done;
  expect(process.kill(result as number, 'SIGKILL')).toBe(true);
});

test('an abort ends even a grandchild that ignores SIGTERM', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const code = `import signal, socket
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if os.fork(): os.wait()
else: socket.create_connection(("127.0.0.1", int(sys.argv[1]))).recv(1)`;
  const { done, stop } = start(python(code, String((server.address() as AddressInfo).port)));
  const [grandchild] = (await once(server, 'connection')) as [Socket];
  server.close();
  const died = once(grandchild.resume(), 'close');
  stop.abort(new Error('canceled'));
  await expect(done).rejects.toThrow('canceled');
  await died;
});

test('a program that takes too long is ended, and may be retried', async () => {
  const { done } = start({ command: ['sleep', '1000'], timeout: '50ms' });
  await expect(done).rejects.toThrow('sleep took longer than its timeout of 50ms');
  await expect(done).rejects.not.toHaveProperty('retryable');
});

test('a prompt has the input, the handoff and the feedback', async () => {
  const handoff = {
    goal: 'Mend it',
    scope: null,
    known_facts: ['It leaks', { since: 3 }],
    pending_items: [],
    references: [],
  };
  expect(
    await start({ command: ['cat'], prompt: 'stdin' }, { text: 'Hi' }, { handoff, feedback: 'No test' }).done,
  ).toEqual({
    result: 'Hi\n\nGoal: Mend it\n\nKnown facts:\n- It leaks\n- {"since":3}\n\nIt was sent back, because: No test',
  });
});

test.each([
  [[], 'a "b"\n$(c); *', ['a "b"\n$(c); *']],
  [[], '--force', [' --force']],
  [['--'], '--force', ['--', '--force']],
])('a prompt is one argument, and never an option: %j %j', async (args, input, result) => {
  const fields = { ...python('print(json.dumps(sys.argv[1:]))', ...args), prompt: 'argument' };
  expect(await start(fields, input).done).toEqual({ result });
});

test.each([
  ['a\0b', 'NUL'],
  ['x'.repeat(4 << 20), 'are too long'],
  [null, 'neither an input nor a goal'],
])('a prompt that no argument can be fails for good (%#)', async (input, cause) => {
  await expect(start({ command: ['echo'], prompt: 'argument' }, input).done).rejects.toMatchObject(permanent(cause));
});
