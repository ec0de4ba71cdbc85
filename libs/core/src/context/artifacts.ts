import { chunks, isoTime, isTaskId, jsonBytes, MAX_VALUE_BYTES, must, range, Refusal, rootOf } from '#contracts';
import { namedArtifact, spilledAt, spilledIn, spilledUnder, treeField } from '#contracts';
import type { Artifact, CallOf, Entry, TaskArtifact, TaskRecord } from '#contracts';
import type { Draft } from '../draft.js';
import { lineageOf } from '../tasks/tasks.js';

const MAX_ARTIFACTS = 1000;
const LOG_PAGE = 100;

const artifactsOf = (d: Draft, { task_id }: Readonly<TaskRecord>): TaskArtifact[] =>
  d.tree.get(treeField.artifacts(task_id)) ?? [];

/** Its bytes are stored already. This makes them the next version under a name. */
export function addArtifact(d: Draft, task: Readonly<TaskRecord>, name: string, stored: Artifact): TaskArtifact {
  const known = artifactsOf(d, task);
  if (known.length >= MAX_ARTIFACTS) {
    throw new Refusal('too_large', `The task has ${MAX_ARTIFACTS} artifacts already, which is the limit`);
  }
  const version = known.filter((other) => other.name === name).length + 1;
  const artifact = { name, version, ...stored, created_at: isoTime(d.world.now) };
  d.tree.put(treeField.artifacts(task.task_id), [...known, artifact]);
  return artifact;
}

/** By name, a run reaches only its own task's artifacts. Any other takes a reference, which cannot be guessed. */
export function locate(d: Draft, task: Readonly<TaskRecord>, { name, version }: CallOf<'locate'>): TaskArtifact {
  return namedArtifact({ task_id: task.task_id, artifacts: artifactsOf(d, task) }, name, version);
}

/** A task's input and log are open to those who answer for it, and never to a sibling or to a task below it. */
export function logPage(d: Draft, reader: Readonly<TaskRecord>, call: CallOf<'log'>): Pick<Entry, 'value' | 'spilled'> {
  const { name: taskId, after } = call;
  const inTree = isTaskId(taskId) && rootOf(taskId) === rootOf(reader.task_id);
  const task = inTree ? d.tree.get(treeField.task(taskId)) : undefined;
  const above = task ? lineageOf(d, task).slice(1) : [];
  if (!task || !above.some(({ task_id }) => task_id === reader.task_id)) {
    throw new Refusal('forbidden', `A run reads only the logs of tasks below its own, and ${taskId} is not one`);
  }
  const { length } = task.journal;
  const next = range(after + 1, Math.min(length, after + LOG_PAGE)).map((at) =>
    must(d.tree, treeField.entry(taskId, at)),
  );
  const items = chunks(next, jsonBytes, MAX_VALUE_BYTES).next().value ?? [];
  const terms = must(d.tree, treeField.spec(taskId));
  const first = after === 0;
  const value = {
    input: first ? (terms.input ?? null) : undefined,
    items: items.map(({ spilled: _, ...entry }) => entry),
    next: after + items.length < length ? after + items.length : null,
  };
  const paths = items.flatMap((entry, i) => spilledUnder(`value/items/${i}`, entry));
  return {
    value,
    ...spilledAt([...spilledUnder('value', { spilled: first ? spilledIn(terms, 'input') : [] }), ...paths]),
  };
}
