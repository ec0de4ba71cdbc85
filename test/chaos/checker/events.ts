import type { Final, Seen } from '../history.js';
import { groupBy, type Check } from './view.js';

const isLifecycle = ({ type }: Seen): boolean => type !== 'gap' && type !== 'output';
const textOf = ({ type, task_id, run, detail, at }: Seen): string => [type, task_id, run, detail, at].join(' ');

/** A gap stands for all numbers up to its own. */
const inOrder: Check = function* ({ history }) {
  for (const { session_id, events } of history.readings) {
    const at = events.findIndex(({ seq, type }, i) => {
      const before = events[i - 1]?.seq ?? 0;
      return type === 'gap' ? seq <= before : seq !== before + 1;
    });
    if (at >= 0)
      yield ['events out of order', `${session_id}: ${String(events[at]?.seq)} follows ${events[at - 1]?.seq ?? 0}`];
  }
};

/** Nothing is old enough to be removed, so only output may be missing. */
const onlyOutputIsLost: Check = function* ({ history }) {
  for (const { session_id, events } of history.readings) {
    const gap = events.find(({ type, detail }) => type === 'gap' && detail !== 'output');
    if (gap) yield ['event missing', `${session_id}: a gap up to ${gap.seq} is not one in the output`];
  }
};

const asReplayed: Check = function* ({ history, replays }) {
  for (const { session_id, events } of history.readings.filter(({ live }) => live)) {
    const replay = replays.get(session_id)?.events ?? [];
    const [stored, seen] = [replay, events].map((all) => new Map(all.map((event) => [event.seq, event])));
    const changed = events.find((event) => {
      const now = stored?.get(event.seq);
      if (event.type === 'gap') return false;
      return now && now.type !== 'gap' ? textOf(now) !== textOf(event) : isLifecycle(event);
    });
    if (changed) yield ['event changed', `${session_id}: the replay lacks ${changed.seq}, ${textOf(changed)}`];
    const missed = replay.find((event) => isLifecycle(event) && (seen?.get(event.seq)?.type ?? 'gap') === 'gap');
    if (missed) yield ['event missing', `${session_id}: a reader never got ${missed.seq}, ${textOf(missed)}`];
  }
};

function faultIn({ state, runs, parent_id }: Final, events: Seen[]): string | undefined {
  const states = events.flatMap(({ type }) => (type.startsWith('task.') ? [type.slice('task.'.length)] : []));
  if (states.at(-1) !== state) return `it is ${state}, and its last event says ${states.at(-1) ?? 'nothing'}`;
  const ends = states.filter((one) => ['accepted', 'completed', 'failed', 'canceled', 'rejected'].includes(one));
  if (ends.length > 1) return `it ended as ${ends.join(' and ')}`;
  const has = (type: string, run: number, detail?: string | null) =>
    events.filter((event) => event.type === type && event.run === run && (!detail || event.detail === detail)).length;
  const untold = runs.findIndex(({ outcome }, i) => {
    // A halted root announces no state of its own.
    const isHidden = !parent_id && states.includes('halted');
    const hasEnd = !outcome || outcome === 'submitted' || has('run.ended', i + 1, outcome) === 1;
    return !hasEnd || !(isHidden || has('task.running', i + 1));
  });
  return untold < 0 ? undefined : `the start or the end of run ${untold + 1} is not there once`;
}

/** The numbers could be whole while an event was never made, so the replay must also agree with each task. */
const complete: Check = function* ({ history, replays }) {
  for (const [session_id, tasks] of groupBy(history.tasks, (task) => task.session_id)) {
    const replay = replays.get(session_id)?.events ?? [];
    const events = groupBy(replay, ({ task_id }) => task_id ?? '');
    for (const task of tasks) {
      const fault = faultIn(task, events.get(task.task_id) ?? []);
      if (fault) yield ['events disagree', `${task.task_id}: ${fault}`];
    }
  }
};

export const EVENTS = [inOrder, onlyOutputIsLost, asReplayed, complete];
