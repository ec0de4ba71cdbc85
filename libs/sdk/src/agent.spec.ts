import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { defineAgent, type Context } from './index.js';

// The type checker does most of this test's work.
test('input and result types follow from each capability’s own schemas', async () => {
  const agent = defineAgent({
    agent_id: 'typed',
    capabilities: [
      {
        name: 'count',
        input_schema: z.object({ text: z.string() }),
        output_schema: z.number(),
        run: (input) => ({ result: input.text.length }),
      },
      { name: 'untyped', input_schema: { text: 'string' }, run: (input) => ({ result: input }) },
      { name: 'bare', run: () => ({ result: null }) },
      {
        name: 'later',
        input_schema: z.number(),
        output_schema: z.string(),
        async run(input, ctx) {
          const digits = await ctx.ask('digits', { question: 'How many digits?', schema: z.number() });
          return { result: input.toFixed(digits) };
        },
      },
    ],
  });
  expect(await agent.capabilities[0]?.run({ text: 'four' }, {} as Context)).toEqual({ result: 4 });
});

// Apart from the rest, as an error makes the checker infer a second time, which can hide a failure of the first.
defineAgent({
  agent_id: 'mistyped',
  capabilities: [
    {
      name: 'wrong-input',
      input_schema: z.object({ n: z.number() }),
      // @ts-expect-error `text` belongs to another capability
      run: (input) => ({ result: input.text as unknown }),
    },
    {
      name: 'wrong-result',
      output_schema: z.number(),
      // @ts-expect-error the result must be a number
      run: () => ({ result: 'one' }),
    },
  ],
});
