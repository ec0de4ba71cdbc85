import type { Context, Draft } from 'handbrain';
import { split } from '../documents/split.js';
import type { Document, Summary } from '../shapes.js';
import { accept } from './drafts.js';

/** The child that has summarized the whole of a document, and awaits review. */
export interface Submission {
  path: string;
  name: string;
  draft: Draft<Summary>;
}

export async function summarizeAll(ctx: Context, documents: Document[]): Promise<Submission[]> {
  const supported = new Set<string | undefined>();
  for (const language of new Set(documents.flatMap((each) => each.language ?? []))) {
    if ((await ctx.discover({ capability: 'summarize', language })).length > 0) supported.add(language);
    else await ctx.emit(`No summarizer supports ${language}, so any may take those documents\n`);
  }
  return Promise.all(
    documents.flatMap((document, i) => {
      const language = supported.has(document.language) ? document.language : undefined;
      return document.problem ? [] : summarize(ctx, `summarize-${i + 1}`, { ...document, language });
    }),
  );
}

/** A text that is refused for its size is summarized in parts, and then the quotes of those are. */
async function summarize(ctx: Context, name: string, document: Document, depends_on?: string[]): Promise<Submission> {
  const { path, text, language } = document;
  const task = { capability: 'summarize', language, scope: path };
  const draft = await ctx.delegate<Summary>(name, { ...task, input: text, depends_on });
  const { limit, actual } = draft.reason ?? {};
  if (limit === undefined || actual === undefined) return { path, name, draft };

  const parts = split(text, limit).map((input, i) => ({ name: `${name}.${i + 1}`, input }));
  await ctx.emit(`${path} is split into ${parts.length} parts: ${actual} tokens are over the limit of ${limit}\n`);
  const summaries = await Promise.all(
    parts.map(async ({ name, input }) => accept(await ctx.delegate<Summary>(name, { ...task, input }))),
  );
  // The quotes may be too long in their turn. Keeping half of the text at most makes sure that this ends.
  const [quoted = ''] = split(summaries.flatMap(({ quotes }) => quotes).join('\n'), Math.max(limit, actual / 2));
  return summarize(ctx, `${name}.all`, { ...document, text: quoted }, depends_on ?? parts.map((part) => part.name));
}
