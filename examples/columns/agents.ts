import { resolve } from 'node:path';
import { defineAgent, type Agent, type Capability, type Context, type Judgement, type ReviewInput } from 'handbrain';
import { z } from 'zod';
import { readCsv } from './csv.js';
import { column, type, typeByName, typesByValues, type Column, type Type } from './types.js';

const INTEGRATOR = 'counter';

const finding = z.object({ type, by: z.enum(['name', 'values']) });
type Finding = z.infer<typeof finding>;

/** Infers a type by one method. After a rework, it takes the type that the integrator has proposed. */
function infer(method: (input: Column, ctx: Context) => Promise<Finding>): Capability<typeof column, typeof finding> {
  return {
    name: 'infer',
    input_schema: column,
    output_schema: finding,
    async run(input, ctx) {
      for (let nth = 0; ctx.feedback !== null; nth++) {
        const proposal = await ctx.receive<Type>(`proposal-${nth}`, { timeout: '1s' });
        if (!proposal) break;
        if (proposal.from === INTEGRATOR) return { result: { type: proposal.data, by: 'values' } };
      }
      return { result: await method(input, ctx) };
    },
  };
}

/** A type that comes from the name need only fit the values. Any other must be the narrowest that does. */
function review(tolerance: number): Capability {
  return {
    name: 'review',
    async run({ task, output: { result } }: ReviewInput<Finding, Column>, ctx): Promise<{ result: Judgement }> {
      const fitting = await ctx.step('read', () => typesByValues(task.input, tolerance));
      const [narrowest = 'text'] = fitting;
      if (result.by === 'name' ? fitting.includes(result.type) : result.type === narrowest) {
        return { result: { decision: 'accept' } };
      }
      await ctx.send('proposal', task.task_id, narrowest);
      return { result: { decision: 'rework', reason: `Its values are ${narrowest}, not ${result.type}` } };
    },
  };
}

/** Goes by the header alone. */
const namer: Agent = {
  agent_id: 'namer',
  capabilities: [
    infer(async ({ header }, ctx) => {
      const named = typeByName(header);
      return named
        ? { type: named, by: 'name' }
        : ctx.handOver('no-hint', 'parser', { note: 'The name gives no hint' });
    }),
  ],
};

/** Wants every value to fit. */
const parser: Agent = {
  agent_id: 'parser',
  capabilities: [
    infer(async (input, ctx) => {
      const [narrowest = 'text'] = await ctx.step('read', () => typesByValues(input, 0));
      return { type: narrowest, by: 'values' };
    }),
    review(0),
  ],
};

/** Lets one value in ten be stray, and answers for the whole. */
const counter = defineAgent({
  agent_id: INTEGRATOR,
  capabilities: [
    {
      name: 'describe_columns',
      input_schema: z.object({ file: z.string() }),
      async run(input, ctx) {
        const { file, headers } = await ctx.step('read', async () => ({
          file: resolve(input.file),
          headers: (await readCsv(input.file))[0] ?? [],
        }));
        const columns = headers.map(async (header, index) => {
          const task = { agent: 'namer', input: { file, index, header }, review: 'peers' } as const;
          const draft = await ctx.delegate<Finding>(`column-${index + 1}`, task);
          if (draft.state !== 'accepted') throw new Error(`Column "${header}": ${draft.reason.message}`);
          return { header, ...draft.output.result };
        });
        return { result: await Promise.all(columns) };
      },
    },
    review(0.1),
  ],
});

export default [namer, parser, counter];
