import { keyOf, Refusal, runId, type TaskRecord } from '#contracts';
import type { EndCommand, ReportCommand, RunRecord } from '#contracts';
import type { Draft } from '../draft.js';
import { abandon } from './handles.js';
import { isAnswered } from './journal.js';

export function staleClaim(turnId: string): Refusal {
  return new Refusal('stale_claim', `Turn ${turnId} is over, or belongs to another claim`);
}

const isRunOf =
  ({ task_id, turn_id }: ReportCommand | EndCommand) =>
  (_run: RunRecord, i: number): boolean =>
    turn_id.startsWith(`${runId(task_id, i + 1)}.`);

const wasReplaced = ({ outcome }: RunRecord): boolean => outcome === 'lost' || outcome === 'canceled';

/** Whether the turn has already ended as its worker said. Such a worker only missed the reply, and lost nothing. */
export function isRepeatedEnd(d: Draft, command: EndCommand): boolean {
  const { turn, runs } = d.read(command.task_id);
  const run = runs.find(isRunOf(command));
  return run !== undefined && !wasReplaced(run) && turn?.turn_id !== command.turn_id;
}

/** Refuses what comes from anyone but the turn's holder. What a replaced worker sent is noted on its run. */
export function fence(d: Draft, command: ReportCommand | EndCommand): Refusal | undefined {
  const { task_id, turn_id, worker } = command;
  const task = d.read(task_id);
  const { turn, runs, route } = task;
  if (turn?.turn_id === turn_id && turn.claim?.worker === worker) return undefined;

  const at = runs.findIndex(isRunOf(command));
  const run = runs[at];
  if (run && wasReplaced(run)) {
    const known = run.ignored ?? [];
    const ignored = [...new Set([...known, ...kindsIn(command)])];
    if (ignored.length > known.length) d.edit(task_id).runs = runs.with(at, { ...run, ignored });
  }
  if (run?.outcome === 'canceled' && route?.agent_id === run.agent_id)
    abandon(d, task_id, route, lateHandles(d, task, command));
  return staleClaim(turn_id);
}

/** Of work that began while its run was being canceled. A lost run's may yet be taken up by its idempotency key. */
function lateHandles(d: Draft, task: Readonly<TaskRecord>, { calls }: ReportCommand | EndCommand): unknown[] {
  return calls.flatMap((call) =>
    call.kind === 'step' && call.holds !== undefined && !isAnswered(d, task, keyOf(call)) ? [call.holds] : [],
  );
}

function kindsIn(command: ReportCommand | EndCommand): string[] {
  const kinds: string[] = command.calls.map((call) => call.kind);
  if (command.output) kinds.push('output');
  if (command.type === 'end' && command.ending.as === 'submitted') kinds.push('result');
  if (command.type === 'end' && command.ending.as === 'failed') kinds.push('failure');
  return kinds;
}
