import { z } from 'zod';
import { IDENTIFIER, IDENTIFIER_RULE, MAX_REASON_LENGTH } from '#contracts';
import type { Context } from '#sdk';
import type { Children } from './children.js';
import { naming } from './names.js';
import { ownTool, type ModelTool } from './tools.js';

/** Providers do not know the pattern's `\p`, so it stays out of the schema. */
const name = z
  .string()
  .refine((text) => IDENTIFIER.test(text), IDENTIFIER_RULE)
  .describe('Your name for the task, such as part-1');
const words = z.string().min(1).max(MAX_REASON_LENGTH);
const optional = (description: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(description);

const task = z.strictObject({
  name,
  capability: optional('What to do. Any agent that has it may be chosen.'),
  agent: optional('Who does it'),
  team: optional('The team that does it'),
  goal: z.string().describe('What you want. The agent sees nothing of this conversation.'),
  input: z.unknown().optional().describe("Any JSON that meets the capability's input_schema"),
  depends_on: z.array(z.string()).optional().describe('Accepted tasks, whose results it is handed'),
});

export function leaderTools(ctx: Context, agentId: string, children: Children): ModelTool[] {
  const nameFor = naming();
  return [
    ownTool(
      'discover',
      'Lists the agents that you can delegate to, and their capabilities.',
      z.strictObject({ capability: optional('Only those that have this one') }),
      async (query) =>
        (await ctx.discover(query))
          .filter(({ agent_id }) => agent_id !== agentId)
          .flatMap(({ agent_id: agent, capabilities }) =>
            capabilities.map(({ name: capability, current_load, ...declared }) => ({ agent, capability, ...declared })),
          ),
    ),
    ownTool(
      'delegate',
      'Gives a task to a capability, an agent or a team, and returns its result, which you must then accept or rework. Several calls in one reply run in parallel.',
      task,
      ({ name, ...spec }) => children.delegate(name, spec),
    ),
    ownTool('accept', 'Accepts the result of a task that you delegated.', z.strictObject({ name }), ({ name }) =>
      children.review(name, null),
    ),
    ownTool(
      'rework',
      'Sends the result of a task back, and returns its next version.',
      z.strictObject({ name, reason: words.describe('What is wrong, and what you want instead') }),
      ({ name, reason }) => children.review(name, reason),
    ),
    ownTool(
      'ask',
      'Asks a person, and returns the answer. That may take days, so ask only what you cannot find out.',
      z.strictObject({ question: words, choices: z.array(z.string()).min(2).max(50).optional() }),
      ({ question, choices }) =>
        ctx.ask(nameFor('question', [question, choices]), { question, schema: { type: 'string', enum: choices } }),
    ),
  ];
}
