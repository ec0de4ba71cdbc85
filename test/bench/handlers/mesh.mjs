import { setTimeout as delay } from 'node:timers/promises';
import { now } from '../harness/clock.mjs';
import basic, { agent } from './handbrain.mjs';

export default [
  ...basic,

  agent('leader', async (children, ctx) => {
    const part = async (_, nth) => {
      const draft = await ctx.delegate(`part-${nth}`, { capability: 'echo', input: nth });
      await draft.accept();
      return draft.output.result === nth;
    };
    return { result: (await Promise.all(Array.from({ length: children }, part))).filter(Boolean).length };
  }),

  agent('asker', async (_, ctx) => ({ result: await ctx.ask('go', { question: 'Go on?' }) })),

  agent('sleeper', async (_, ctx) => ({ result: await ctx.sleep('nap', '1h') })),

  agent('slow', (input) => delay(200, { result: input })),

  /** Emits on a schedule, whatever that takes, and says in each text when it was due. */
  agent('talker', async ({ first, every, until }, ctx) => {
    let count = 0;
    for (let due = first; due < until; due += every) {
      while (now() < due) await delay(due - now());
      void ctx.emit(`${count++} ${due.toFixed(2)} of some progress output\n`);
    }
    return { result: count };
  }),

  agent('failing', () => Promise.reject(new Error('It always fails'))),

  /** Leaves something in each place that a task can: a step, output, session state, a child and an artifact. */
  agent('thorough', async (input, ctx) => {
    await ctx.emit('Working');
    await ctx.session.set('last', await ctx.step('copy', () => input));
    await ctx.artifacts.put('notes', 'Some notes');
    await (await ctx.delegate('part', { capability: 'echo' })).accept();
    return { result: input };
  }),
];
