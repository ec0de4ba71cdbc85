import { resolve } from 'node:path';
import { defineAgent, type Context } from 'handbrain';
import { z } from 'zod';
import { assertReplaceable } from './documents/digest-file.js';
import { accept } from './editing/drafts.js';
import { openQuestions } from './editing/questions.js';
import { review, type Outcome } from './editing/review.js';
import { summarizeAll } from './editing/summarize.js';
import { PermanentError, type Document, type Page } from './shapes.js';

const request = z.object({ folder: z.string().min(1), out: z.string().min(1).default('digest.md') });

export default defineAgent({
  agent_id: 'editor',
  capabilities: [
    {
      name: 'digest',
      description: 'Writes a digest of checked quotes from a folder of Markdown and text files',
      input_schema: request,
      output_schema: z.object({ file: z.string(), documents: z.int(), quotes: z.int() }),
      async run(input, ctx) {
        const { folder, out, now } = await ctx.step('locate', async () => {
          await assertReplaceable(resolve(input.out));
          return { folder: resolve(input.folder), out: resolve(input.out), now: new Date().toISOString() };
        });
        // Every task from here on is handed it, so no input need repeat it.
        await ctx.facts.confirm('folder', folder);

        const documents = await collect(ctx, now);
        if (documents.length === 0) throw new PermanentError(`${folder} holds no Markdown or text files`);
        await ctx.emit(`Documents found: ${documents.length}\n`);

        const outcomes = await review(ctx, documents, await summarizeAll(ctx, documents));
        const questions = await openQuestions(ctx, folder, outcomes);
        const checked = outcomes.flatMap(({ output }) => output ?? []);
        if (checked.length === 0) throw new PermanentError(`There is nothing to digest. ${String(questions[0])}`);

        const digest = await archive(ctx, out, outcomes);
        await ctx.artifacts.put('digest.md', digest, { media_type: 'text/markdown; charset=utf-8' });
        const quotes = checked.flatMap(({ result }) => result.quotes).length;
        return {
          result: { file: out, documents: checked.length, quotes },
          confidence: checked.reduce((sum, { confidence }) => sum + (confidence ?? 1), 0) / documents.length,
          key_reasoning: ['Every quote was found in its source', 'Confidence is the mean, with 0 for what is left out'],
          sources: [folder],
          open_questions: questions,
        };
      },
    },
  ],
});

async function collect(ctx: Context, now: string): Promise<Document[]> {
  // After rework, a child with the same task is reused. The time makes this one a new task.
  const goal = `Read the documents as they are at ${now}`;
  let documents: Document[] = [];
  for (let number = 1; ; number++) {
    const task = { capability: 'read_documents', goal, input: { after: documents.at(-1)?.path } };
    const page = await accept(await ctx.delegate<Page>(`collect-${number}`, task));
    documents = documents.concat(page.documents);
    if (!page.more) return documents;
  }
}

async function archive(ctx: Context, out: string, outcomes: Outcome[]): Promise<string> {
  const entries = outcomes.map(({ path, from, omission }) => ({ path, from, omission }));
  const depends_on = entries.flatMap(({ from }) => from ?? []);
  const task = { capability: 'store_digest', input: { out, entries }, depends_on };
  return accept(await ctx.delegate<string>('archive', task));
}
