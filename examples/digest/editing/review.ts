import type { Context, Output } from 'handbrain';
import type { Document, Entry, Objection, Summary } from '../shapes.js';
import { accept, outputOf } from './drafts.js';
import type { Submission } from './summarize.js';

const MAX_REWORKS = 2;

/** What came of a document. Only one that is in the digest has an output. */
export interface Outcome extends Entry {
  output?: Output<Summary>;
}

const unread = (path: string, problem: string): Outcome => ({ path, omission: `not read: ${problem}` });

/** Sends summaries back while the checker objects, and gives an outcome for each document, in order. */
export async function review(ctx: Context, documents: Document[], submissions: Submission[]): Promise<Outcome[]> {
  const accepted = new Map<string, Outcome>();
  for (let open = submissions, reworks = 0; open.length > 0; reworks++) {
    const objections = await check(ctx, `check-${reworks + 1}`, open);
    const reworked = open.map(async ({ path, name, draft }): Promise<Submission[]> => {
      const objection = objections.get(path);
      if (objection) return reworks < MAX_REWORKS ? [{ path, name, draft: await draft.rework(objection) }] : [];
      const { problem } = await accept(draft);
      accepted.set(path, problem ? unread(path, problem) : { path, from: name, output: outputOf(draft) });
      return [];
    });
    open = (await Promise.all(reworked)).flat();
  }
  const omission = 'left out: it kept changing while its quotes were checked';
  return documents.map(({ path, problem }) =>
    problem ? unread(path, problem) : (accepted.get(path) ?? { path, omission }),
  );
}

/** Gives the checker's objections by path. */
async function check(ctx: Context, name: string, submissions: Submission[]): Promise<Map<string, string>> {
  const summaries = submissions.map(({ path, draft }) => ({ path, quotes: outputOf(draft).result.quotes }));
  const draft = await ctx.delegate<Objection[]>(name, { capability: 'check_quotes', input: { summaries } });
  return new Map((await accept(draft)).map(({ path, reason }) => [path, `${path} ${reason}`]));
}
