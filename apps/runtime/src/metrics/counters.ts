import { RUN_OUTCOMES, TASK_OUTCOMES } from '#contracts';
import type { Measurement } from '#core';
import { channelMetrics, counter, histogram } from '#service';

type Who = 'tenant' | 'agent' | 'team';
const WHO: Who[] = ['tenant', 'agent', 'team'];
const SECONDS = [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 60, 300, 900, 3600, 21_600, 86_400];

const created = counter('handbrain_tasks_created_total', 'Tasks that were created.', [...WHO, 'kind']);
const ended = counter('handbrain_tasks_ended_total', 'Tasks that came to an end.', [...WHO, 'kind', 'outcome']);
const runs = counter('handbrain_runs_total', 'Runs that ended.', [...WHO, 'outcome']);
const refusals = counter('handbrain_refusals_total', 'Tasks that an agent did not take.', [...WHO, 'reason']);
const reworks = counter('handbrain_reworks_total', 'Results that were sent back.', WHO);
const halts = counter('handbrain_halts_total', 'Trees that a stop condition or a quota halted.', [...WHO, 'reason']);
const charged = counter('handbrain_cost_charged_total', 'Cost that steps reserved, or settled beyond that.', WHO);
const refunded = counter('handbrain_cost_refunded_total', 'Cost that steps reserved and did not use.', WHO);
const latency = histogram('handbrain_task_duration_seconds', "From a root's creation to its completion.", WHO, SECONDS);
const queueTime = histogram(
  'handbrain_queue_duration_seconds',
  "From a turn's being queued to its claim.",
  WHO,
  SECONDS,
);
const runTime = histogram('handbrain_run_duration_seconds', "From a run's start to its end.", WHO, SECONDS);

/** Series last as long as the process, while agents and teams can be made and removed without end. */
const MAX_PAIRS = 2000;
const pairs = new Set<string>();

const keyOf = ({ tenant, agent, team }: Record<Who, string>): string => `${tenant} ${agent} ${team}`;

function whoOf({ tenant, agent, team }: Record<Who, string>): Record<Who, string> {
  const hasRoom = pairs.size < MAX_PAIRS || pairs.has(keyOf({ tenant, agent, team }));
  const who = hasRoom ? { tenant, agent, team } : { tenant, agent: '(other)', team: '(other)' };
  if (!pairs.has(keyOf(who))) begin(who);
  return who;
}

/** Prometheus sees no increase in a series' first sample, so it would miss the first crash, however many runs it cost. */
function begin(who: Record<Who, string>): void {
  pairs.add(keyOf(who));
  for (const outcome of RUN_OUTCOMES) runs.inc({ ...who, outcome }, 0);
  for (const outcome of TASK_OUTCOMES) for (const kind of ['root', 'child']) ended.inc({ ...who, kind, outcome }, 0);
  for (const one of [reworks, charged, refunded]) one.inc(who, 0);
}

/** Two runtimes' clocks may differ. */
export const seconds = (millis: number): number => Math.max(millis, 0) / 1000;

export function count(partition: number, one: Measurement): void {
  if ('class' in one) {
    channelMetrics[one.kind].inc({ tenant: one.tenant, class: one.class, partition }, one.count);
    return;
  }
  const who = whoOf(one);
  switch (one.kind) {
    case 'created':
      created.inc({ ...who, kind: one.root ? 'root' : 'child' });
      break;
    case 'ended':
      ended.inc({ ...who, kind: one.root ? 'root' : 'child', outcome: one.outcome });
      if (one.root && one.outcome === 'completed') latency.observe(who, seconds(one.millis));
      break;
    case 'claimed':
      queueTime.observe(who, seconds(one.millis));
      break;
    case 'run':
      runs.inc({ ...who, outcome: one.outcome });
      runTime.observe(who, seconds(one.millis));
      break;
    case 'refusal':
    case 'halt':
      (one.kind === 'halt' ? halts : refusals).inc({ ...who, reason: one.code });
      break;
    case 'rework':
      reworks.inc(who);
      break;
    case 'cost':
      (one.amount > 0 ? charged : refunded).inc(who, Math.abs(one.amount));
  }
}

type Attempt = 'consumed' | 'redelivered' | 'dead';

/** Its series begin at zero too. */
export function inboxCounter(partition: number): (result: Attempt) => void {
  const labels = { class: 'inbox', partition };
  for (const result of ['consumed', 'redelivered', 'dead'] as const) channelMetrics[result].inc(labels, 0);
  return (result) => channelMetrics[result].inc(labels);
}
