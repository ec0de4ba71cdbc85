import { isDeepStrictEqual } from 'node:util';
import { isSettled } from '#contracts';
import { groupBy, hasResult, type Check } from './view.js';

/** Each submission made one root, and nothing else made any. */
const existence: Check = function* ({ history, tasks }) {
  const roots = groupBy(
    history.tasks.filter(({ parent_id }) => !parent_id),
    ({ ref }) => ref ?? '',
  );
  for (const { ref, task_id, refused } of history.submissions) {
    if (task_id && !tasks.has(task_id)) yield ['task lost', `${task_id} (${ref}) was acknowledged, and is gone`];
    if (!task_id && !refused) yield ['never ended', `${ref} was never acknowledged`];
    if ((roots.get(ref)?.length ?? 0) > (refused ? 0 : 1)) yield ['extra task', `${ref} has a root too many`];
    roots.delete(ref);
  }
  for (const ref of roots.keys()) yield ['extra task', `Nobody submitted "${ref}"`];
  const children = history.tasks.filter(({ parent_id }) => parent_id);
  for (const [name, same] of groupBy(children, ({ parent_id, name }) => `${name ?? ''} of ${parent_id ?? ''}`))
    if (same.length > 1) yield ['extra task', `${name} was made ${same.length} times`];
};

const oneResult: Check = function* ({ history }) {
  for (const task of history.tasks) {
    const { task_id, state, version, runs, reviews } = task;
    if (!isSettled(state) || runs.some(({ outcome }) => !outcome)) yield ['never ended', `${task_id} is ${state}`];
    const accepted = reviews.filter(({ decision }) => decision === 'accept').map((review) => review.version);
    const submitted = runs.filter(({ outcome }) => outcome === 'submitted').length;
    // A root that names no reviewer passes without a review, and a plan's root has no runs.
    const isReviewed = !hasResult(task) || !task.parent_id || accepted.length > 0;
    if (!isReviewed || accepted.length > 1 || accepted.some((one) => one !== version))
      yield ['not one result', `${task_id} is at version ${version}, and [${accepted.join()}] were accepted`];
    if (runs.length > 0 && submitted !== version)
      yield ['not one result', `${task_id} is at version ${version}, and ${submitted} runs submitted`];
  }
};

const rightEnd: Check = function* (view) {
  for (const { submission, root } of view.roots) {
    const { task_id, state, result } = root;
    const { expected } = submission;
    if (hasResult(root) && result?.value !== expected)
      yield ['wrong result', `${task_id} gave ${String(result?.value)}, not ${String(expected)}`];
    const isFounded = state === 'canceled' ? view.movesOn(task_id, 'cancel').length > 0 : expected === null;
    if (isSettled(state) && !hasResult(root) && !isFounded) yield ['wrong end', `${task_id} is ${state} for no reason`];
    for (const event of view.replays.get(root.session_id)?.events ?? [])
      if (event.type === 'task.halted' && event.task_id === task_id && !submission.halts.includes(event.detail ?? ''))
        yield ['wrong end', `${task_id} was halted by ${String(event.detail)}`];
  }
};

const wordKept: Check = function* ({ history, tasks, roots }) {
  for (const { task_id, state, result } of history.told) {
    const task = tasks.get(task_id);
    if (task && (task.state !== state || !isDeepStrictEqual(task.result, result)))
      yield ['word broken', `${task_id} was shown as ${JSON.stringify([state, result])}, and is ${task.state}`];
  }
  const told = new Set(history.told.map(({ task_id }) => task_id));
  for (const { root } of roots)
    if (isSettled(root.state) && !told.has(root.task_id))
      yield ['never told', `${root.task_id} is ${root.state}, and its client waited in vain`];
  for (const { at, what } of history.surprises) yield ['surprise', `${new Date(at).toISOString()} ${what}`];
};

export const ENDINGS = [existence, oneResult, rightEnd, wordKept];
