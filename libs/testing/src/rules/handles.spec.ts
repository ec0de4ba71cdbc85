import { expect, test } from '@jest/globals';
import type { Agent, Context } from '#sdk';
import { agent, gate } from '../agents.spec.support.js';
import { createTestMesh } from '../index.js';

function builder(work: (ctx: Context) => unknown, failures = 0) {
  const asked: unknown[] = [];
  const cancel = (handle: unknown) => {
    if (asked.push(handle) <= failures) throw new Error('away');
  };
  const { capabilities, ...rest } = agent('builder', work);
  const holder: Agent = { ...rest, capabilities: capabilities.map((one) => ({ ...one, cancel })) };
  const lead = agent('lead', (ctx) => ctx.delegate('build', { agent: 'builder' }));
  return { asked, mesh: createTestMesh({ agents: [holder, lead, agent('other', () => 'done')], patience: '20ms' }) };
}

const start = (ctx: Context, name = 'start') => ctx.step(name, ({ hold }) => hold({ job: name }));
const startAndAsk = async (ctx: Context) => {
  await start(ctx);
  return ctx.ask('go', { question: 'Go?' });
};

test('a cancel of the root reaches, once, the outside work of a child that waits on no worker', async () => {
  const { mesh, asked } = builder(startAndAsk);
  const { task_id } = await mesh.run({ agent: 'lead' });
  await mesh.advance('1h');
  expect(asked).toEqual([]);
  await mesh.cancel(task_id);
  expect(asked).toEqual([{ job: 'start' }]);
  await mesh.advance('1d');
  expect(asked).toHaveLength(1);
});

test('a result releases all, and a step releases the one that it names', async () => {
  const { mesh, asked } = builder(async (ctx) => {
    await Promise.all([start(ctx, 'a'), start(ctx, 'b')]);
    await ctx.step('a is over', ({ release }) => release('a'));
    await ctx.sleep('rest', '1m');
  });
  const [ending, canceled] = [await mesh.run({ agent: 'builder' }), await mesh.run({ agent: 'builder' })];
  await mesh.cancel(canceled.task_id);
  await mesh.advance('1h');
  expect((await mesh.get(ending.task_id)).state).toBe('completed');
  expect(asked).toEqual([{ job: 'b' }]);
});

test('a failed run keeps its work, and a failed task does not', async () => {
  const { mesh, asked } = builder(async (ctx) => {
    await start(ctx);
    throw new Error('broken');
  });
  const { task_id } = await mesh.run({ agent: 'builder' });
  expect(asked).toEqual([]);
  await mesh.advance('1m');
  expect((await mesh.get(task_id)).runs).toHaveLength(3);
  expect(asked).toEqual([{ job: 'start' }]);
});

test('the agent that a task is taken from cancels its work', async () => {
  const { mesh, asked } = builder(startAndAsk);
  const { task_id } = await mesh.run({ agent: 'builder' });
  expect((await mesh.reassign(task_id, { agent: 'other' })).output?.result).toBe('done');
  expect(asked).toEqual([{ job: 'start' }]);
});

test('work that began while the task was being canceled is canceled too', async () => {
  const { opened, open } = gate();
  const { mesh, asked } = builder((ctx) => ctx.step('start', ({ hold }) => opened.then(() => hold('late'))));
  const { task_id } = await mesh.run({ agent: 'builder' });
  await mesh.cancel(task_id);
  open();
  while ((await mesh.get(task_id)).runs[0]?.ignored.length === 0);
  await mesh.advance('1s');
  expect(asked).toEqual(['late']);
});

test.each([
  [2, 3, 'user:admin'],
  [99, 10, 'expiry'],
])('a cancel that fails %i times is asked for %i times', async (failures, tries, lastMoveBy) => {
  const { mesh, asked } = builder(startAndAsk, failures);
  const { task_id } = await mesh.run({ agent: 'builder' });
  await mesh.cancel(task_id);
  await mesh.advance('1d');
  expect(asked).toHaveLength(tries);
  expect((await mesh.get(task_id)).moves.at(-1)?.by).toBe(lastMoveBy);
});

test('a handle that is too large is refused with its limit', async () => {
  const { mesh } = builder((ctx) => ctx.step('start', ({ hold }) => hold('x'.repeat(5000))));
  expect((await mesh.run({ agent: 'builder' })).reason?.message).toContain('the limit is 4096');
});
