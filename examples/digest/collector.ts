import { join } from 'node:path';
import { defineAgent } from 'handbrain';
import { z } from 'zod';
import { findDocuments } from './documents/find.js';
import { languageOf } from './documents/language.js';
import { readProse } from './documents/read.js';
import { folderIn, page, type Document, type Page } from './shapes.js';

// A result may be 8 MiB. This leaves room for one more document of the largest size.
const PAGE_BYTES = 3 * 2 ** 20;

export default defineAgent({
  agent_id: 'collector',
  capabilities: [
    {
      name: 'read_documents',
      description: 'Reads the prose of the Markdown and text files under the folder, a page at a time',
      input_schema: z.object({ after: z.string().optional() }),
      output_schema: page,
      async run({ after }, ctx) {
        // Files change, so whatever reads them is a step: a replay then sees what the first run saw.
        return { result: await ctx.step('read', () => readPage(folderIn(ctx.handoff), after, ctx.signal)) };
      },
    },
  ],
});

async function readPage(folder: string, after: string | undefined, signal: AbortSignal): Promise<Page> {
  const documents: Document[] = [];
  let bytes = 0;
  for (const path of await findDocuments(folder, after)) {
    signal.throwIfAborted();
    if (bytes > PAGE_BYTES) return { documents, more: true };
    const { text, problem } = await readProse(join(folder, path));
    documents.push({ path, text, language: languageOf(text), problem });
    bytes += Buffer.byteLength(JSON.stringify(documents.at(-1)));
  }
  return { documents, more: false };
}
