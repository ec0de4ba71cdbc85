import { isoTime, must, partAt, spilledIn, treeField, USER } from '#contracts';
import type { Acceptance, ContextPackage, Criteria, Fetched, Inspection, TaskRecord } from '#contracts';
import { checkerFor, toJsonSchema } from '#contracts/schemas';
import type { Draft } from '../draft.js';
import { partsOf } from '../negotiation/splitting.js';
import { childrenOf, isCurrent, termsOf } from '../tasks/tasks.js';
import { extendTrail, trailOf } from '../tasks/trail.js';

const MAX_FAULT_LENGTH = 1000;
const FETCH_AGAIN = 1000;

export const hasCriteria = ({ acceptance, deliverables }: Criteria): boolean =>
  (acceptance ?? deliverables) !== undefined;

/** Holds the latest version to its criteria, once. Returns false while it waits for a spilled result to be read. */
export function examine(d: Draft, task: TaskRecord, fetched?: Fetched): boolean {
  const terms = termsOf(d, task);
  const output = must(d.tree, treeField.output(task.task_id));
  if (!hasCriteria(terms) || output.inspection) return true;
  const { acceptance = {}, deliverables = [] } = terms;
  const unread = !fetched && !task.split && spilledIn(output, 'result').length > 0;
  const again = d.world.now + (task.fetch_at === undefined ? 0 : FETCH_AGAIN);
  task.fetch_at = unread && (acceptance.schema ?? deliverables[0]) ? again : undefined;
  if (task.fetch_at !== undefined) return false;

  const inspection = inspect(d, task, { ...output, ...fetched });
  d.tree.put(treeField.output(task.task_id), { ...output, inspection });
  const missing = deliverables.filter((name) => !inspection.covered.includes(name));
  const unmet = [...inspection.faults, ...missing.map((name) => `The deliverable ${JSON.stringify(name)} is missing`)];
  // A part is judged with the whole.
  task.unmet = unmet.length > 0 && !task.link?.splitters ? unmet : undefined;
  return true;
}

function inspect(d: Draft, task: Readonly<TaskRecord>, payload: ContextPackage & { error?: string }): Inspection {
  if (payload.error !== undefined) return { faults: [payload.error], covered: [] };
  if (task.split) {
    const parts = partsOf(d, task).flatMap(({ task_id }) => must(d.tree, treeField.output(task_id)).inspection ?? []);
    return {
      faults: [...new Set(parts.flatMap(({ faults }) => faults))],
      covered: parts.flatMap(({ covered }) => covered),
    };
  }
  const { acceptance = {}, deliverables = [] } = termsOf(d, task);
  const beside = deliverables.length > 0 ? deliveredBeside(d, task) : new Set();
  return {
    faults: faultsOf(acceptance, payload).map((fault) => fault.slice(0, MAX_FAULT_LENGTH)),
    covered: deliverables.filter((name) => beside.has(name) || (partAt(payload.result, [name]) ?? null) !== null),
  };
}

function faultsOf({ schema, min_confidence: least, no_open_questions }: Acceptance, payload: ContextPackage): string[] {
  const { result = null, confidence = null, open_questions = [] } = payload;
  const fault = schema && checkerFor(toJsonSchema(schema))(result, 'result');
  const unsure = least !== undefined && (confidence === null || confidence < least);
  return [
    fault ? `The ${fault}` : [],
    unsure ? `Its confidence is ${confidence ?? 'not stated'}, and must be at least ${least}` : [],
    no_open_questions && open_questions.length > 0 ? `It has open questions: ${JSON.stringify(open_questions)}` : [],
  ].flat();
}

function deliveredBeside(d: Draft, task: Readonly<TaskRecord>): Set<string | undefined> {
  const artifacts = d.tree.get(treeField.artifacts(task.task_id)) ?? [];
  const accepted = childrenOf(d, task).filter((child) => child.state === 'accepted' && isCurrent(d, child));
  const names = accepted.flatMap((child) => [child.link?.name, ...(termsOf(d, child).deliverables ?? [])]);
  return new Set([...artifacts.map(({ name }) => name), ...names]);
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
  const first = { version: 1, ...was, by: link?.parent_id ?? USER + d.head.owner, timestamp: isoTime(created_at) };
  if (!last) extendTrail(d, task_id, 'revisions', first);
  extendTrail(d, task_id, 'revisions', { version: (last ?? 1) + 1, ...is, by, timestamp: isoTime(d.world.now) });
  d.tree.put(treeField.spec(task_id), { ...terms, ...is });
}
