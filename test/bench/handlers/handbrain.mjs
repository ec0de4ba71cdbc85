import { join, review, split } from './team.mjs';

export const agent = (name, run) => ({ agent_id: name, capabilities: [{ name, run }] });

export default [
  agent('echo', (input) => ({ result: input })),

  agent('team', async (input, ctx) => {
    const delegate = async (part) => {
      const draft = await ctx.delegate(`part-${part.nth}`, { capability: 'echo', input: part });
      const result = review(draft.output.result, part);
      await draft.accept();
      return result;
    };
    return { result: join(await Promise.all(split(input).map(delegate))) };
  }),
];
