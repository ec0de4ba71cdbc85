import { isoTime, must, spilledIn, treeField } from '#contracts';
import type { Criteria, Inspection, TaskRecord } from '#contracts';
import { inspect } from '#contracts/schemas';
import type { Draft } from '../draft.js';
import { partsOf } from '../negotiation/splitting.js';
import { childrenOf, isCurrent, termsOf } from '../tasks.js';
import { extendTrail, trailOf } from '../trail.js';
import type { Submission } from './submission.js';

export const hasCriteria = ({ acceptance, deliverables }: Criteria): boolean =>
  (acceptance ?? deliverables) !== undefined;

/** What the runtime finds of a submission. Its `fields` are all the deliverables that are covered, by any means. */
export function examine(d: Draft, task: Readonly<TaskRecord>, submission: Submission): Inspection | undefined {
  const terms = termsOf(d, task);
  if (!hasCriteria(terms)) return undefined;
  if (task.split) {
    const parts = partsOf(d, task).flatMap(({ task_id }) => must(d.tree, treeField.output(task_id)).inspection ?? []);
    return {
      faults: [...new Set(parts.flatMap(({ faults }) => faults))],
      fields: parts.flatMap(({ fields }) => fields),
    };
  }
  const { acceptance, deliverables = [] } = terms;
  const hidden = spilledIn(submission, 'result').length > 0;
  const sent = hidden ? submission.inspection : undefined;
  const { faults, fields } =
    sent ?? inspect(hidden ? { ...terms, acceptance: { ...acceptance, schema: undefined } } : terms, submission);
  const others = deliverables.length > 0 ? deliveredBeside(d, task) : new Set();
  const covered = deliverables.filter((name) => fields.includes(name) || others.has(name));
  const blind = hidden && !sent && (acceptance?.schema !== undefined || covered.length < deliverables.length);
  return blind ? { faults, fields: deliverables, blind } : { faults, fields: covered };
}

function deliveredBeside(d: Draft, task: Readonly<TaskRecord>): Set<string | undefined> {
  const artifacts = d.tree.get(treeField.artifacts(task.task_id)) ?? [];
  const accepted = childrenOf(d, task).filter((child) => child.state === 'accepted' && isCurrent(d, child));
  const names = accepted.flatMap((child) => [child.link?.name, ...(termsOf(d, child).deliverables ?? [])]);
  return new Set([...artifacts.map(({ name }) => name), ...names]);
}

export function unmetBy({ deliverables = [] }: Criteria, { faults, fields }: Inspection): string[] | undefined {
  const missing = deliverables.filter((name) => !fields.includes(name));
  const unmet = [...faults, ...missing.map((name) => `The deliverable ${JSON.stringify(name)} is missing`)];
  return unmet.length > 0 ? unmet : undefined;
}

/** Replaces the criteria that are given, as a new version of the agreement. */
export function revise(d: Draft, task: Readonly<TaskRecord>, by: string, given: Criteria): void {
  const { task_id, link, created_at } = task;
  const terms = termsOf(d, task);
  const was = { acceptance: terms.acceptance, deliverables: terms.deliverables };
  const { acceptance = was.acceptance, deliverables = was.deliverables } = given;
  const is = { acceptance, deliverables };
  if (JSON.stringify(is) === JSON.stringify(was)) return;
  const last = trailOf(d, task_id).revisions?.at(-1)?.version;
  const first = { version: 1, ...was, by: link?.parent_id ?? `user:${d.head.owner}`, timestamp: isoTime(created_at) };
  if (!last) extendTrail(d, task_id, 'revisions', first);
  extendTrail(d, task_id, 'revisions', { version: (last ?? 1) + 1, ...is, by, timestamp: isoTime(d.world.now) });
  d.tree.put(treeField.spec(task_id), { ...terms, ...is });
}
