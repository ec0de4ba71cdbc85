import { join } from 'node:path';
import { defineAgent } from 'handbrain';
import { z } from 'zod';
import { readProse } from './documents/read.js';
import { objection, summary, type Objection, type Summary } from './shapes.js';

const request = z.object({ folder: z.string(), summaries: z.array(summary) });

export default defineAgent({
  agent_id: 'checker',
  capabilities: [
    {
      name: 'check_quotes',
      description: 'Reads each source again, and objects unless it holds every quote word for word',
      input_schema: request,
      output_schema: z.array(objection),
      async run({ folder, summaries }, ctx) {
        const objections = await ctx.step('check', async () => {
          const found: Objection[] = [];
          for (const each of summaries) {
            ctx.signal.throwIfAborted();
            const reason = await whatIsWrong(folder, each);
            if (reason) found.push({ path: each.path, reason });
          }
          return found;
        });
        return { result: objections };
      },
    },
  ],
});

async function whatIsWrong(folder: string, { path, quotes }: Summary): Promise<string | undefined> {
  if (quotes.length === 0) return undefined;
  const { paragraphs, problem } = await readProse(join(folder, path));
  if (problem) return `can no longer be read: ${problem}`;
  const missing = quotes.find((quote) => !paragraphs.some((paragraph) => paragraph.includes(quote)));
  return missing && `does not say "${missing}"`;
}
