import { describe, expect, it } from '@jest/globals';
import { z } from 'zod';
import type { Context } from '#sdk';
import { agent, gate, thrownBy } from '../agents.spec.support.js';
import { createTestMesh } from '../index.js';

describe.each([false, true])('with replay: %s', (replay) => {
  async function start(work: (ctx: Context) => unknown, stop_conditions = {}, patience?: string) {
    const mesh = createTestMesh({ agents: [agent('own', work)], replay, patience });
    const task = await mesh.run({ agent: 'own', stop_conditions });
    return { mesh, task, id: task.task_id };
  }

  describe('questions', () => {
    const approval = { question: 'Publish?', schema: z.boolean() };

    it('wait three days for their addressee, and use none of the budget', async () => {
      const { mesh, id } = await start((ctx) => ctx.ask('ok', { ...approval, to: 'legal', about: 'Draft' }), {
        budget: '2h',
      });
      await mesh.advance('3d');
      expect((await mesh.as('sales').inbox()).items).toEqual([]);
      const { items } = await mesh.as('legal').inbox();
      expect(items).toMatchObject([{ kind: 'approval', task_id: id, about: 'Draft' }]);
      const questionId = items[0]?.question_id ?? '';
      expect(await thrownBy(mesh.as('sales').answer(id, questionId, true))).toMatch(/^not_found/);
      expect(await thrownBy(mesh.as('sales').get(id))).toMatch(/^not_found/);
      expect((await mesh.as('sales').list()).items).toEqual([]);
      expect(await mesh.as('legal').answer(id, questionId, true)).toMatchObject({
        state: 'completed',
        output: { result: true },
        usage: { running_ms: 0 },
      });
    });

    it("that are for someone else do not expire by the owner's rules", async () => {
      const mesh = createTestMesh({
        agents: [agent('own', (ctx, to: string) => ctx.ask('ok', { ...approval, to }))],
        replay,
      });
      const inbox = {
        approval: { expires_in: '1s', default: true },
        review: { expires_in: '1s', default: 'accept' as const },
      };
      const theirs = await mesh.run({ agent: 'own', input: 'legal', inbox });
      const own = await mesh.run({ agent: 'own', input: 'admin', reviewer: 'user:legal', inbox });
      await mesh.advance('1m');
      expect([(await mesh.get(theirs.task_id)).state, (await mesh.get(own.task_id)).state]).toEqual([
        'input_required',
        'submitted',
      ]);
    });

    it('expire into their default, or an error', async () => {
      const { mesh, id } = await start(async (ctx) => [
        await ctx.ask('first', { ...approval, expires_in: '1d', default: false }),
        await thrownBy(ctx.ask('second', { ...approval, expires_in: '1d' })),
      ]);
      await mesh.advance('2d');
      expect((await mesh.get(id)).output?.result).toEqual([false, expect.stringMatching(/^expired/)]);
    });

    it('are asked again when a retry comes to another `about`', async () => {
      let draft = 'first';
      const { mesh, task, id } = await start(async (ctx) => {
        await ctx.ask('ok', { ...approval, about: draft });
        if (draft === 'second') return;
        draft = 'second';
        throw new Error('Lost');
      });
      await mesh.answer(id, task.questions[0]?.question_id ?? '', true);
      await mesh.advance('1s');
      expect((await mesh.get(id)).questions).toMatchObject([{ about: 'second' }]);
    });
  });

  describe('cost', () => {
    it('halts before a step that does not fit, and goes on with no work lost', async () => {
      const made: number[] = [];
      const { mesh, task, id } = await start(
        async (ctx) => {
          for (const nth of [1, 2, 3]) await ctx.step(`call-${nth}`, () => made.push(nth), { cost: 4 });
        },
        { max_cost: 10 },
      );
      expect([task.state, task.reason?.code, task.usage?.cost, made]).toEqual(['halted', 'max_cost', 8, [1, 2]]);
      expect(await mesh.resume(id, { max_cost: 12 })).toMatchObject({ state: 'completed', usage: { cost: 12 } });
      expect(made).toEqual([1, 2, 3]);
    });

    it('is what was settled last, also without a reservation', async () => {
      const { task } = await start(async (ctx) => {
        await ctx.step('paid', ({ settle }) => [3, 1].forEach(settle), { cost: 5 });
        await ctx.step('unplanned', ({ settle }) => settle(0.5));
      });
      expect(task.usage?.cost).toBe(1.5);
    });

    it('is reserved for each try, and settled by one that throws', async () => {
      const { mesh, id } = await start((ctx) =>
        ctx.step(
          'call',
          ({ settle }) => {
            if (ctx.run.number > 1) return;
            settle(2);
            throw new Error('Cut off');
          },
          { cost: 5 },
        ),
      );
      await mesh.advance('1s');
      expect(await mesh.get(id)).toMatchObject({ usage: { cost: 7 }, runs: [{ cost: 2 }, { cost: 5 }] });
    });

    it('is reserved once for one name, however it is called or replayed', async () => {
      let made = 0;
      const { mesh, id } = await start(async (ctx) => {
        const call = (cost?: number) => ctx.step('call', () => (made += 1), { cost });
        const values = [...(await Promise.all([call(3), call(3), call()])), await call(3)];
        await ctx.sleep('nap', '1m');
        return values;
      });
      await mesh.advance('1m');
      expect(await mesh.get(id)).toMatchObject({ usage: { cost: 3 }, output: { result: [1, 1, 1, 1] } });
    });
  });

  it('the budget runs out during a step, whose value is kept', async () => {
    const { opened, open } = gate();
    let made = 0;
    const { mesh, id } = await start(
      (ctx) => ctx.step('long', () => opened.then(() => (made += 1))),
      { budget: '2h' },
      '1ms',
    );
    await mesh.advance('119m');
    expect((await mesh.get(id)).state).toBe('running');
    await mesh.advance('1h');
    expect(await mesh.get(id)).toMatchObject({ state: 'halted', reason: { code: 'budget' } });
    open();
    expect(await mesh.resume(id, { budget: '4h' })).toMatchObject({ state: 'completed', output: { result: 1 } });
  });
});

it.each<[string, (ctx: Context) => Promise<unknown>]>([
  ['cost of step "x" must be a number from 0', (ctx) => ctx.step('x', () => 1, { cost: -1 })],
  ['cost of step "x" must be a number from 0', (ctx) => ctx.step('x', () => 1, { cost: NaN })],
  ['takes only these options: { cost, permission }', (ctx) => ctx.step('x', () => 1, 5 as never)],
  ['settles for must be a number', (ctx) => ctx.step('x', ({ settle }) => settle(Infinity))],
  ['step "x" calls step', (ctx) => ctx.step('x', () => ctx.step('y', () => 1, { cost: 1 }))],
  ['default that is no answer', (ctx) => ctx.ask('x', { question: 'Go?', schema: z.boolean(), default: 'yes' })],
  ['is not a duration', (ctx) => ctx.ask('x', { question: 'Go?', expires_in: 'soon' })],
  ['takes only these options', (ctx) => ctx.ask('x', { question: 'Go?', expires: '1d' } as never)],
  ['the limit is 32768', (ctx) => ctx.send('x', 'own', 'x'.repeat(40_000))],
  ['takes only these options: { timeout }', (ctx) => ctx.receive('x', '1m' as never)],
  ['hands over to must be text', (ctx) => ctx.handOver('x', '')],
])('a misuse of ctx fails the task at once: %s', async (cause, work) => {
  const { state, reason } = await createTestMesh({ agents: [agent('own', work)] }).run({ agent: 'own' });
  expect([state, reason?.message]).toEqual(['failed', expect.stringContaining(cause)]);
});
