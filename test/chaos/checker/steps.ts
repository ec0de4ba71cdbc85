import type { Execution } from '../history.js';
import { groupBy, type Check } from './view.js';

const nameOf = ({ task_id, round, step }: Execution): string => `${step} of ${task_id} in round ${round}`;

/** Each execution has its own value, so a task's log tells which one was stored. */
const storedOnce: Check = function* (view) {
  const { tasks, executions, receipts, faults } = view.history;
  const stored = new Set(tasks.flatMap(({ steps }) => steps.map(({ id }) => id)));
  const stopped = new Set(faults.map((fault) => fault.stopped));
  for (const id of new Set(receipts.map((receipt) => receipt.id))) {
    const execution = view.executions.get(id);
    if (execution && view.tasks.has(execution.task_id) && !stored.has(id))
      yield ['step lost', `${nameOf(execution)}: a handler was given ${id}, which is not in the log`];
  }
  for (const task_id of new Set(executions.map((execution) => execution.task_id)))
    if (!view.tasks.has(task_id)) yield ['task lost', `${task_id} ran a step, and does not exist`];
  for (const [name, tries] of groupBy(executions, nameOf)) {
    if (new Set(tries.map(({ key }) => key)).size > 1) yield ['key changed', `${name} ran under several keys`];
    const kept = tries.find(({ id }) => stored.has(id));
    if (!kept) continue;
    for (const other of tries.filter((one) => one !== kept)) {
      const outcome = view.runOf(other)?.outcome;
      // A stopping worker hands its run on, so that is the one way in which a run may repeat a step.
      const wasCutShort = other.throws || outcome === 'lost' || stopped.has(other.pid);
      const isEarlier =
        other.run < kept.run || (other.run === kept.run && other.pid !== kept.pid && other.at < kept.at);
      if (stored.has(other.id) || !isEarlier || !wasCutShort)
        yield ['step ran again', `${name} was stored from run ${kept.run}, and ran as ${other.id} in run ${other.run}`];
    }
  }
};

/** Once a run has ended, nothing of it reaches the log, the result or the events. */
const fenced: Check = function* (view) {
  for (const { task_id, steps, result, runs } of view.history.tasks) {
    for (const { id, ended } of steps) {
      const execution = view.executions.get(id);
      const run = execution?.task_id === task_id ? view.runOf(execution) : undefined;
      if (!run || ended > (run.ended ?? Infinity))
        yield ['replaced run', `${task_id} stored ${id}, which no live run of it made`];
    }
    // A plan's result is another task's, and a review's is a verdict.
    if (runs.length === 0 || result?.run === undefined) continue;
    if (result.run !== runs.findLastIndex(({ outcome }) => outcome === 'submitted') + 1)
      yield ['replaced run', `The result of ${task_id} is that of run ${result.run}`];
    if (!result.steps.every((id) => steps.some((step) => step.id === id)))
      yield ['replaced run', `The result of ${task_id} rests on a step that is not in its log`];
  }
  for (const { events } of view.history.readings) {
    const ended = new Set<string>();
    for (const { type, task_id = '', run = 0, detail = '', seq } of events) {
      if (type === 'run.ended') ended.add(`${task_id} run ${run}`);
      if (type === 'output' && ended.has(`${task_id} ${detail}`))
        yield ['replaced run', `Event ${seq} is output of ${task_id} from ${detail}, which had ended`];
    }
  }
};

export const STEPS = [storedOnce, fenced];
