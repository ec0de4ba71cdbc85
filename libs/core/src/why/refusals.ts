import { isRefusal, range, treeField, type Refused } from '#contracts';
import type { Draft } from '../draft.js';
import { childrenOf } from '../tasks/tasks.js';
import { clipped, grouped, type Task } from './found.js';

/** How far back the journals are read: each task's, and all together. */
const MAX_ENTRIES_OF_ONE = 1000;
const MAX_ENTRIES = 50_000;

type Said = Pick<Refused, 'what' | 'code' | 'by' | 'message' | 'term'>;

function offers({ negotiations = [] }: Task): Said[] {
  return negotiations.filter(isRefusal).map(({ agent_id, decision, code = decision, reason = decision, term }) => ({
    what: 'offer',
    code,
    by: agent_id,
    message: reason,
    term,
  }));
}

function rejection({ state, reason }: Task): Said[] {
  return state === 'rejected' && reason
    ? [{ what: 'task', code: reason.code, by: null, message: reason.message, term: reason.term }]
    : [];
}

function calls(d: Draft, { task_id, journal }: Task, latest: number): Said[] {
  return range(journal.length - latest + 1, journal.length).flatMap((position): Said[] => {
    const entry = d.tree.get(treeField.entry(task_id, position));
    // A step may throw an error of its own that has such a code.
    if (entry?.error?.name !== 'Refusal' || entry.error.code === undefined) return [];
    const { code, term } = entry.error;
    // Without its term, it is only the step's copy of a denial that has an entry of its own.
    if (code === 'not_permitted' && !term) return [];
    const call = entry.key
      .replace(/^reserve/, 'step')
      .replace(':', ' ')
      .replace(/:-?\d+$/, '');
    return [{ what: 'call', code, by: null, message: `${call}: ${entry.error.message}`, term }];
  });
}

/** What was refused at and below a task: the nearest first, and of one task the latest. */
export function refusalsUnder(d: Draft, top: Task): { listed: Refused[]; more: number } {
  const tasks = [top];
  const all: (Said & Pick<Refused, 'task_id' | 'name'>)[] = [];
  let left = MAX_ENTRIES;
  for (const task of tasks) {
    const latest = Math.min(task.journal.length, MAX_ENTRIES_OF_ONE, left);
    left -= latest;
    for (const said of [...offers(task), ...calls(d, task, latest), ...rejection(task)].reverse())
      all.push({ task_id: task.task_id, name: task.link?.name ?? null, ...said, message: clipped(said.message) });
    for (const child of childrenOf(d, task)) tasks.push(child);
  }
  return grouped(all, ({ what, code, by, term, message }) => [what, code, by, term && message]);
}
