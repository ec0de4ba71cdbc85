import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { range } from '#contracts';
import { runsOf } from '../support/api.js';
import { Mesh } from '../support/mesh.js';
import { textsOf } from '../support/stream.js';

const mesh = new Mesh();

beforeAll(() => mesh.start('edges'));
afterAll(() => mesh.remove());

test.concurrent('a step that a drain cuts short is done again, and costs no retry', async () => {
  const environment = 'draining';
  const worker = await mesh.worker(['edges'], { environment, env: { HANDBRAIN_GRACE: '0s' } });
  const task = await mesh.api.submit({ capability: 'obliging', environment, stop_conditions: { max_retries: 0 } });
  await mesh.marked(task, 'fetching');
  expect(await worker.stop()).toBe(0);
  await mesh.open(task);
  await worker.start();
  const done = await mesh.api.settled(task);
  expect([done.output?.result, runsOf(done)]).toEqual(['fetched', ['initial:submitted']]);
});

test.concurrent('a step that outlives its run is aborted', async () => {
  const task = await mesh.api.run({ capability: 'impatient' });
  expect(task.output?.result).toBe('quick');
  await mesh.marked(task, 'aborted');
});

test.concurrent('a handler that waits for room to emit is not suspended for a pending timer', async () => {
  const task = await mesh.api.run({ capability: 'verbose', input: 3000 });
  expect(textsOf(await mesh.api.events(task))).toEqual(range(0, 2999).map(String));
});

test.concurrent('a loop that reuses its names fails with the cause, and does not freeze the worker', async () => {
  const task = await mesh.api.run({ capability: 'poller' });
  expect(runsOf(task)).toEqual(['initial:failed']);
  expect(task.reason?.message).toContain('Give each pass of a loop its own name');
});

test.concurrent('an answer that only zod can fault is asked for again', async () => {
  const task = await mesh.api.submit({ capability: 'picky' });
  await mesh.api.answer(task, 3);
  expect((await mesh.api.reaches(task, 'input_required')).questions[0]?.question).toMatch(/^Which\? .*must be even/);
  await mesh.api.answer(task, 4);
  expect((await mesh.api.settled(task)).output?.result).toBe(4);
});

test.concurrent('output that is too large, emitted from a callback, does not end the worker', async () => {
  const task = await mesh.api.submit({ capability: 'careless' });
  const { pid } = await mesh.marked(task, 'emitted');
  await mesh.open(task);
  const done = await mesh.api.settled(task);
  expect([done.output?.result, runsOf(done)]).toEqual([pid, ['initial:submitted']]);
});
