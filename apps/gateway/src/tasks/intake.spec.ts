import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterEach, expect, jest, test } from '@jest/globals';
import { range } from '#contracts';
import { Intake } from './intake.js';

afterEach(() => void jest.useRealTimers());

/** Tasks that the runtime answers when the test says so. */
function desk() {
  jest.useFakeTimers({ doNotFake: ['setImmediate'] });
  const intake = new Intake();
  const sent: { name: number; answer: () => void; fail: (error: Error) => void }[] = [];
  const submit = (user: string, name = 0) =>
    intake
      .pass({ tenant: 'default', user }, () => new Promise<void>((answer, fail) => sent.push({ name, answer, fail })))
      .catch((error: unknown) => error);
  return { sent, submit };
}

test('a flood goes to the runtimes 128 at a time, in order, and the rest of it is refused', async () => {
  const { sent, submit } = desk();
  const flood = range(1, 923).map((n) => submit('ann', n));
  expect(await flood.at(-1)).toMatchObject({ code: 'busy' });
  void submit('bob', 1000);
  await nextTurn();
  expect(sent).toHaveLength(128);

  sent[0]?.fail(new Error('Refused'));
  for (const { answer } of sent) {
    answer();
    await nextTurn();
  }
  expect(sent.map(({ name }) => name)).toEqual([...range(1, 922), 1000]);
  void submit('ann');
  await nextTurn();
  expect(sent).toHaveLength(924);
});

test('tasks that wait for an absent runtime make way, and only once', async () => {
  const { sent, submit } = desk();
  for (const n of range(1, 500)) void submit('ann', n);
  await nextTurn();
  jest.advanceTimersByTime(1000);
  await nextTurn();
  expect(sent).toHaveLength(256);
  for (const { answer } of sent.slice(0, 128)) answer();
  await nextTurn();
  expect(sent).toHaveLength(256);
});
