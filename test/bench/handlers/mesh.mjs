import { setTimeout as delay } from 'node:timers/promises';
import echo from './handbrain.mjs';

const agent = (name, run) => ({ agent_id: name, capabilities: [{ name, run }] });

export default [
  echo,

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
