import type { Fact, Handoff } from 'handbrain';
import { z } from 'zod';

// What the members hand to each other. A path is relative to the folder.

const document = z.object({
  path: z.string(),
  /** Its prose, with a line for each paragraph. */
  text: z.string(),
  language: z.string().optional(),
  /** Why it could not be read. */
  problem: z.string().optional(),
});
export type Document = z.infer<typeof document>;

export const page = z.object({ documents: z.array(document), more: z.boolean() });
export type Page = z.infer<typeof page>;

export const summary = z.object({ quotes: z.array(z.string()), problem: z.string().optional() });
export type Summary = z.infer<typeof summary>;

/** A summary with the rest of its context package. One with an open question is doubtful. */
export const finding = z.object({
  result: summary,
  confidence: z.number().nullable(),
  key_reasoning: z.array(z.string()),
  open_questions: z.array(z.string()),
});
export type Finding = z.infer<typeof finding>;

/** A document that does not bear out its summary. */
export const objection = z.object({ path: z.string(), reason: z.string() });
export type Objection = z.infer<typeof objection>;

/** A document's place in the digest: the task that has its summary, or else why it has none. */
export const entry = z.object({ path: z.string(), from: z.string().optional(), omission: z.string().optional() });
export type Entry = z.infer<typeof entry>;

/** What the editor has confirmed, and the accepted results that the task depends on, by their names. */
export function factsIn({ known_facts }: Handoff): Map<string | undefined, Fact> {
  return new Map((known_facts as Fact[]).map((fact) => [fact.from, fact]));
}

export function folderIn(handoff: Handoff): string {
  const folder = factsIn(handoff).get('folder')?.result;
  if (typeof folder !== 'string') throw new PermanentError('No "folder" is among the known facts');
  return folder;
}

/** Fails the task at once. Any other error is tried again. */
export class PermanentError extends Error {
  readonly retryable = false;
}
