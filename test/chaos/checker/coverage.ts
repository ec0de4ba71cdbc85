import { lateness } from './cancels.js';
import { groupBy, sum, type View } from './view.js';

const HALTS = ['max_tasks', 'max_runs', 'max_rework', 'max_delegation_depth', 'max_cost', 'quota'];

/** What the load brings about under any faults. */
const OF_THE_LOAD = [
  ...['tasks', 'stored steps', 'spilled steps', 'replays', 'failed runs', 'reworks', 'answers', 'resumes'],
  ...['cancels confirmed', 'roots refused by quota', 'events read live', 'events replayed', 'output events'],
  ...HALTS.map((code) => `halts by ${code}`),
];

/** What these kinds of fault bring about. */
const OF_FAULTS: Partial<Record<string, string[]>> = {
  'kill-worker': ['lost runs', 'steps begun again'],
  'freeze-worker': ['lost runs'],
  'kill-gateway': ['streams resumed'],
  'reset-client': ['streams resumed'],
  'wipe-all-nats': ['gaps in output'],
};

/** How often each thing happened, so that a pass cannot rest on nothing having been tried. */
export function coverage(view: View): Record<string, number> {
  const { tasks, entries, executions, moves, submissions, readings, faults } = view.history;
  const runs = tasks.flatMap((task) => task.runs);
  const steps = tasks.flatMap((task) => task.steps);
  const replayed = [...view.replays.values()].flatMap(({ events }) => events);
  const live = readings.filter((reading) => reading.live);
  const events = (type: string, detail?: string) =>
    replayed.filter((event) => event.type === type && (!detail || event.detail === detail)).length;
  const confirmed = (kind: string) => moves.filter((move) => move.move === kind && move.confirmed).length;
  const meant = executions.filter(({ throws }) => !throws);
  return {
    tasks: tasks.length,
    faults: faults.length,
    'stored steps': steps.length,
    'spilled steps': steps.filter(({ spilled }) => spilled).length,
    'steps begun again': meant.length - groupBy(meant, ({ key }) => key).size,
    replays: entries.length - groupBy(entries, ({ task_id, run }) => `${task_id} ${run}`).size,
    'failed runs': runs.filter(({ outcome }) => outcome === 'failed').length,
    'lost runs': runs.filter(({ outcome }) => outcome === 'lost').length,
    'lost runs that spoke again': runs.filter(({ outcome, fenced }) => outcome === 'lost' && fenced).length,
    reworks: runs.filter(({ cause }) => cause === 'rework').length,
    answers: confirmed('answer'),
    resumes: confirmed('resume'),
    'cancels confirmed': confirmed('cancel'),
    'handlers called a lease after a cancel': entries.filter((entry) => lateness(view, entry) > 0).length,
    ...Object.fromEntries(HALTS.map((code) => [`halts by ${code}`, events('task.halted', code)])),
    'roots refused by quota': submissions.filter(({ refused }) => refused).length,
    'events read live': sum(live.map((reading) => reading.events.length)),
    'events replayed': replayed.length,
    'output events': live.flatMap((reading) => reading.events).filter(({ type }) => type === 'output').length,
    'streams resumed': sum(live.map(({ resumed }) => resumed)),
    'gaps in output': events('gap', 'output'),
  };
}

/** What should have happened, and did not. */
export function unexercised(view: View): string[] {
  const counts = coverage(view);
  const due = [...OF_THE_LOAD, ...view.history.faults.flatMap(({ kind }) => OF_FAULTS[kind] ?? [])];
  return [...new Set(due)].filter((name) => !counts[name]);
}
