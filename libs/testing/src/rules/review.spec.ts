import { describe, expect, it } from '@jest/globals';
import type { Context } from '#sdk';
import { agent } from '../agents.spec.support.js';
import { createTestMesh } from '../index.js';

const writer = agent('writer', (ctx) => (ctx.feedback?.startsWith('Cite') ? 'sourced' : 'unsourced'));
const echo = agent('echo', (_, input) => input);

async function accepted(ctx: Context, name: string, task: Parameters<Context['delegate']>[1]) {
  const draft = await ctx.delegate(name, task);
  await draft.accept();
  return draft;
}

describe('a leader that sends back what it has accepted', () => {
  it('makes that rework once, though it words the reason anew when it starts over', async () => {
    let calls = 0;
    const lead = agent('lead', async (ctx) => {
      const text = await accepted(ctx, 'text', { agent: 'writer' });
      await accepted(ctx, 'check', { agent: 'echo', depends_on: ['text'] });
      await (await text.rework(await ctx.step('critique', () => `Cite, take ${++calls}`))).accept();
      return 'done';
    });
    const mesh = createTestMesh({ agents: [lead, writer, echo] });
    const { task_id, state } = await mesh.run({ agent: 'lead' });
    expect([state, (await mesh.child(task_id, 'text')).output?.version]).toEqual(['completed', 2]);
  });

  it('comes to an end though the child is made anew, and has to be reworked for its criteria again', async () => {
    const unsure = agent('unsure', (ctx) => (ctx.feedback ? { text: 'sure' } : {}));
    const lead = agent('lead', async (ctx) => {
      const first = ctx.delegate('text', { agent: 'unsure', deliverables: ['text'], depends_on: ['notes'] });
      await accepted(ctx, 'go', { agent: 'echo' });
      await accepted(ctx, 'notes', { agent: 'echo' });
      let text = await first;
      while (text.state === 'submitted' && text.unmet) text = await text.rework('Again');
      await text.accept();
      await accepted(ctx, 'check', { agent: 'echo' });
      await (await text.rework('Once more')).accept();
      return 'done';
    });
    const mesh = createTestMesh({ agents: [lead, unsure, echo] });
    const task = await mesh.run({ agent: 'lead', stop_conditions: { max_tasks: 10 } });
    expect(task.state).toBe('completed');
  });

  it('does not complete on a child that it gave the old version as input', async () => {
    const lead = agent('lead', async (ctx) => {
      const text = await accepted(ctx, 'text', { agent: 'writer' });
      const copy = await accepted(ctx, 'copy', { agent: 'echo', input: text.output?.result });
      if (text.output?.result === 'unsourced') await (await text.rework('Cite')).accept();
      return copy.output?.result;
    });
    const task = await createTestMesh({ agents: [lead, writer, echo] }).run({ agent: 'lead' });
    expect(task.output?.result).toBe('sourced');
  });
});

describe('after a person has sent a child back', () => {
  it('its parent can ask for the same rework of the new version', async () => {
    const lead = agent('lead', async (ctx) => {
      let draft = await ctx.delegate('text', { agent: 'writer' });
      if (draft.output?.result === 'unsourced') draft = await draft.rework('Cite');
      await draft.accept();
      return draft.output?.result;
    });
    const mesh = createTestMesh({ agents: [lead, writer] });
    const { task_id, children } = await mesh.run({ agent: 'lead' });
    await mesh.rework(children[0] ?? '', 'Shorter');
    expect((await mesh.get(task_id)).output).toMatchObject({ result: 'sourced', version: 2 });
  });

  it("its parent reads the child's new message, and not the old one", async () => {
    const teller = agent('teller', (ctx) => ctx.send('news', 'parent', ctx.feedback ?? 'old'));
    const lead = agent('lead', async (ctx) => {
      await accepted(ctx, 'tell', { agent: 'teller' });
      return (await ctx.receive('news')).data;
    });
    const mesh = createTestMesh({ agents: [lead, teller] });
    const { task_id, children } = await mesh.run({ agent: 'lead' });
    await mesh.rework(children[0] ?? '', 'new');
    expect((await mesh.get(task_id)).output?.result).toBe('new');
  });

  it('a plan that failed for want of a field in its result goes on', async () => {
    const giver = agent('giver', (ctx) => (ctx.feedback ? { notes: 'found' } : {}));
    const plan = [
      { name: 'first', agent: 'giver' },
      { name: 'second', agent: 'echo', input_from: 'first.notes' },
    ];
    const mesh = createTestMesh({ agents: [giver, echo], teams: [{ team: { name: 'desk', plan } }] });
    const { task_id, children, reason } = await mesh.run({ team: 'desk' });
    expect(reason?.message).toContain(`Rework of task ${children[0] ?? ''}`);
    await mesh.rework(children[0] ?? '', 'Add notes');
    expect(await mesh.get(task_id)).toMatchObject({ state: 'completed', output: { result: 'found' } });
  });
});

it('an approval does not hold for other words', async () => {
  let price = 10;
  const payer = agent('payer', async (ctx) => {
    await ctx.ask('pay', { question: `Pay ${price}?`, schema: { type: 'boolean' } });
    if (price > 10) return 'paid';
    price = 9000;
    throw new Error('The price has changed');
  });
  const mesh = createTestMesh({ agents: [payer] });
  const { task_id, questions } = await mesh.run({ agent: 'payer' });
  await mesh.answer(task_id, questions[0]?.question_id ?? '', true);
  await mesh.advance('1m');
  expect((await mesh.get(task_id)).questions).toMatchObject([{ question: 'Pay 9000?' }]);
});

it('a review does not complete a halted root, by hand or by expiry', async () => {
  const mesh = createTestMesh({ agents: [writer] });
  const inbox = { review: { expires_in: '2h', default: 'accept' } } as const;
  const { task_id } = await mesh.run({
    agent: 'writer',
    reviewer: 'person',
    inbox,
    stop_conditions: { deadline: '1h' },
  });
  await mesh.advance('3h');
  await expect(mesh.accept(task_id)).rejects.toThrow('is halted. Resume it first.');
  expect((await mesh.resume(task_id, { deadline: '1d' })).state).toBe('completed');
});

it('a reviewer cannot pass its review on to the author', async () => {
  const lazy = agent('lazy', async (ctx) => ({
    decision: 'accept',
    reason: (await ctx.delegate('opinion', { agent: 'writer' })).reason?.code,
  }));
  const task = await createTestMesh({ agents: [writer, lazy] }).run({ agent: 'writer', reviewer: 'lazy' });
  expect(task.reviews).toMatchObject([{ by: 'lazy', reason: 'reviewer' }]);
});

it('to read thirty messages that are waiting is not to stall', async () => {
  const hoarder = agent('hoarder', async (ctx) => {
    for (let i = 0; i < 30; i++) await ctx.send(`note-${i}`, 'hoarder', i);
    for (let i = 0; i < 29; i++) await ctx.receive(`note-${i}`);
    return (await ctx.receive('last')).data;
  });
  expect((await createTestMesh({ agents: [hoarder] }).run({ agent: 'hoarder' })).output?.result).toBe(29);
});

it('a run that reworks is given the result that was sent back, however large', async () => {
  const essay = agent('essay', ({ previous }) => (previous ? String(previous.result).length : 'x'.repeat(100_000)));
  const mesh = createTestMesh({ agents: [essay] });
  const { task_id } = await mesh.run({ agent: 'essay' });
  expect((await mesh.rework(task_id, 'Shorter')).output?.result).toBe(100_000);
});
