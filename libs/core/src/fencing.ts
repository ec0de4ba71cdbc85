import { Refusal, runId } from '#contracts';
import type { EndCommand, ReportCommand } from '#contracts';
import type { Draft } from './draft.js';

export function staleClaim(turnId: string): Refusal {
  return new Refusal('stale_claim', `Turn ${turnId} is over, or belongs to another claim`);
}

/** Refuses what comes from anyone but the turn's holder. What a replaced worker sent is noted on its run. */
export function fence(d: Draft, command: ReportCommand | EndCommand): Refusal | undefined {
  const { task_id, turn_id, worker } = command;
  const { turn, runs } = d.read(task_id);
  if (turn?.turn_id === turn_id && turn.claim?.worker === worker) return undefined;

  const at = runs.findIndex((_, i) => turn_id.startsWith(`${runId(task_id, i + 1)}.`));
  const run = runs[at];
  if (run?.outcome === 'lost' || run?.outcome === 'canceled') {
    const known = run.ignored ?? [];
    const ignored = [...new Set([...known, ...kindsIn(command)])];
    if (ignored.length > known.length) d.edit(task_id).runs = runs.with(at, { ...run, ignored });
  }
  return staleClaim(turn_id);
}

function kindsIn(command: ReportCommand | EndCommand): string[] {
  const kinds: string[] = command.calls.map((call) => call.kind);
  if (command.output) kinds.push('output');
  if (command.type === 'end' && command.ending.as === 'submitted') kinds.push('result');
  if (command.type === 'end' && command.ending.as === 'failed') kinds.push('failure');
  return kinds;
}
