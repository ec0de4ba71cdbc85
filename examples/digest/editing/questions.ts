import type { Context } from 'handbrain';
import type { Outcome } from './review.js';

/** The most entries that a search gives, and that a task may propose. */
const MAX_REMEMBERED = 100;

/** What was left out, and the doubts that this user has not signed off in an earlier digest of the folder. */
export async function openQuestions(ctx: Context, folder: string, outcomes: Outcome[]): Promise<string[]> {
  const omissions = outcomes.flatMap(({ path, omission }) => (omission ? `${path} was ${omission}` : []));
  const doubts = outcomes.flatMap(({ path, output }) =>
    (output?.open_questions ?? []).map((question) => `${path} is doubtful. ${String(question)}`),
  );

  const entryFor = (doubt: string): string => `Signed off for ${folder}: ${doubt}`;
  const remembered = new Set((await ctx.memory.search(folder, { limit: MAX_REMEMBERED })).map(({ text }) => text));
  const fresh = doubts.filter((doubt) => !remembered.has(entryFor(doubt)));
  if (fresh.length < doubts.length) await ctx.emit(`Doubts signed off before: ${doubts.length - fresh.length}\n`);
  // A root's proposals enter the team's memory only when a person signs it off.
  for (const [i, doubt] of fresh.slice(0, MAX_REMEMBERED).entries()) {
    await ctx.memory.propose(`doubt-${i + 1}`, { text: entryFor(doubt), scope: 'user' });
  }
  return [...omissions, ...fresh];
}
