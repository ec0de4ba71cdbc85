import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { defineAgent } from 'handbrain';
import { z } from 'zod';
import { readProse } from './documents/read.js';
import { folderIn, objection, type Objection } from './shapes.js';

const request = z.object({ summaries: z.array(z.object({ path: z.string(), quotes: z.array(z.string()) })) });

export default defineAgent({
  agent_id: 'checker',
  capabilities: [
    {
      name: 'check_quotes',
      description: 'Reads each source again, and objects unless it holds every quote word for word',
      input_schema: request,
      output_schema: z.array(objection),
      // On a machine without the folder, it would object to every quote. Declining lets another checker have the task.
      evaluate({ handoff }) {
        const folder = folderIn(handoff);
        return existsSync(folder) ? { decision: 'accept' } : { decision: 'decline', reason: `It cannot see ${folder}` };
      },
      async run({ summaries }, ctx) {
        const folder = folderIn(ctx.handoff);
        const objections = await ctx.step('check', async () => {
          const found: Objection[] = [];
          for (const { path, quotes } of summaries) {
            ctx.signal.throwIfAborted();
            const reason = await whatIsWrong(join(folder, path), quotes);
            if (reason) found.push({ path, reason });
          }
          return found;
        });
        return { result: objections };
      },
    },
  ],
});

async function whatIsWrong(file: string, quotes: string[]): Promise<string | undefined> {
  if (quotes.length === 0) return undefined;
  const { text, problem } = await readProse(file);
  if (problem) return `can no longer be read: ${problem}`;
  const missing = quotes.find((quote) => !text.includes(quote));
  return missing && `does not say "${missing}"`;
}
