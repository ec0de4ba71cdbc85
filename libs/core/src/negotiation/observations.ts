import { countField, isRefusal, negotiationView } from '#contracts';
import type { Audited, Count, RecentRefusal, RunRecord } from '#contracts';
import type { TaskChange } from '../decision.js';

/** What a change adds to the audit. */
export interface Observations {
  counts: [field: string, by: number][];
  refusals: RecentRefusal[];
}

export function observe({ before, after }: TaskChange): Observations {
  const seen: Observations = { counts: [], refusals: [] };
  const count = (who: Audited, what: Count, by = 1): number => seen.counts.push([countField(who, what), by]);
  const runner = ({ agent_id, version }: RunRecord): Audited => {
    const capability = (before ?? after).route?.capability ?? '';
    return { agent_id, agent_version: version, capability };
  };

  for (const said of after.negotiations?.slice(before?.negotiations?.length) ?? []) {
    if (said.decision !== 'accept') count(said, said.decision);
    if (said.code === 'input_schema') count(said, 'input_violations');
    if (isRefusal(said)) seen.refusals.push({ ...negotiationView(said), task_id: after.task_id });
  }

  const run = after.runs.at(-1);
  if (!run?.outcome || !before) return seen;
  if (after.reworks !== before.reworks) count(runner(run), 'reworked');
  if (before.runs.at(-1)?.outcome !== undefined) return seen;
  const { outcome, violated, started_at, ended_at = started_at } = run;
  count(runner(run), 'runs');
  if (outcome === 'submitted' || outcome === 'failed' || outcome === 'lost') count(runner(run), outcome);
  if (outcome === 'submitted') count(runner(run), 'millis', ended_at - started_at);
  if (violated) count(runner(run), violated === 'input' ? 'input_violations' : 'output_violations');
  return seen;
}
