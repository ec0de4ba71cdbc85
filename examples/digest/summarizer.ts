import { join } from 'node:path';
import { defineAgent } from 'handbrain';
import { z } from 'zod';
import { keySentences } from './documents/rank.js';
import { readProse } from './documents/read.js';
import { summary, type Summary } from './shapes.js';

const request = z.object({ folder: z.string(), paths: z.array(z.string()) });

export default defineAgent({
  agent_id: 'summarizer',
  capabilities: [
    {
      name: 'summarize_documents',
      description: 'Quotes the most central sentences of each document',
      input_schema: request,
      output_schema: z.array(summary),
      constraints: { supported_languages: ['en', 'zh'] },
      async run({ folder, paths }, ctx) {
        // After rework the step runs afresh, so it reads the documents as they are now.
        const summaries = await ctx.step('summarize', async () => {
          const done: Summary[] = [];
          for (const path of paths) {
            ctx.signal.throwIfAborted();
            const { paragraphs, problem } = await readProse(join(folder, path));
            done.push({ path, quotes: await keySentences(paragraphs), problem });
          }
          return done;
        });
        const read = summaries.filter(({ problem }) => !problem);
        return {
          result: summaries,
          key_reasoning: ctx.feedback ? [`Read again after this feedback: ${ctx.feedback}`] : [],
          sources: read.map(({ path }) => path),
          open_questions: summaries.flatMap(({ path, problem }) => (problem ? `${path} was not read: ${problem}` : [])),
        };
      },
    },
  ],
});
