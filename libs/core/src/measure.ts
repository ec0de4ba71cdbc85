import { isRefusal, isSettled, treeField } from '#contracts';
import type { ChannelClassName, RunOutcome, TaskOutcome, TaskRecord, TaskState } from '#contracts';
import type { TaskChange } from './decision.js';
import type { Draft } from './draft.js';
import { sum } from './stop-conditions/accounts.js';

type OfTask =
  | { kind: 'created'; root: boolean }
  | { kind: 'ended'; root: boolean; outcome: TaskOutcome; millis: number }
  | { kind: 'claimed'; millis: number }
  | { kind: 'run'; outcome: RunOutcome; millis: number }
  | { kind: 'refusal' | 'halt'; code: string }
  | { kind: 'rework' }
  /** Below zero if a step settles for less than it reserved. */
  | { kind: 'cost'; amount: number };

/** Its `agent` and `team` are names from the directory, or empty. None is text that a submitter chose. */
export type Measurement = { tenant: string } & (
  | (OfTask & { agent: string; team: string })
  | { kind: 'sent' | 'consumed' | 'redelivered'; class: ChannelClassName; count: number }
);

/** What a decision measures. It follows from what changed, so a command that comes twice counts once. */
export function measure(d: Draft, tasks: TaskChange[]): Measurement[] {
  const head = d.tree.get(treeField.tree);
  if (!head) return [];
  const { tenant } = head;
  const all: Measurement[] = [];
  const flow = (kind: 'sent' | 'consumed' | 'redelivered', name: ChannelClassName, count = 1): void => {
    if (count > 0) all.push({ tenant, kind, class: name, count });
  };

  for (const change of tasks) {
    const { before, after } = change;
    const team = (after.team ?? head.team)?.name ?? '';
    const note = (what: OfTask, agent = after.route?.agent_id ?? ''): void =>
      void all.push({ tenant, agent, team, ...what });
    measureTask(change, d.world.now, note);
    measureRuns(change, note);

    const { turn } = after;
    if (!turn) continue;
    const was = before?.turn?.turn_id === turn.turn_id ? before.turn : undefined;
    const classes = turn.paced ? (['user', 'work'] as const) : (['work'] as const);
    if (!was) for (const name of classes) flow('sent', name);
    if (!was && after.runs.at(-1)?.outcome === 'lost') flow('redelivered', 'work');
    if (!turn.claim || was?.claim) continue;
    for (const name of classes) flow('consumed', name);
    note({ kind: 'claimed', millis: d.world.now - turn.queued_at });
  }

  const output = d.events.filter(({ type }) => type === 'output').length;
  flow('sent', 'events', d.events.length - output);
  flow('sent', head.team?.transport?.internal?.persistent === false ? 'transient_output' : 'output', output);
  return all;
}

type Note = (what: OfTask, agent?: string) => void;

const outcomeOf = (state: TaskState): TaskOutcome =>
  state === 'failed' || state === 'rejected' || state === 'canceled' ? state : 'completed';

function measureTask({ before, after }: TaskChange, now: number, note: Note): void {
  const root = !after.link;
  if (!before) note({ kind: 'created', root });
  if (isSettled(after.state) && !(before && isSettled(before.state)))
    note({ kind: 'ended', root, outcome: outcomeOf(after.state), millis: now - after.created_at });
  if (after.halt && after.halt.at !== before?.halt?.at) note({ kind: 'halt', code: after.halt.reason.code });
  if (after.reworks !== before?.reworks) note({ kind: 'rework' }, after.runs.at(-1)?.agent_id);
  for (const said of after.negotiations?.slice(before?.negotiations?.length) ?? [])
    if (isRefusal(said)) note({ kind: 'refusal', code: said.code ?? said.decision }, said.agent_id);
}

function measureRuns({ before, after }: TaskChange, note: Note): void {
  const earlier: TaskRecord['runs'] = before?.runs ?? [];
  const first = Math.max(earlier.length - 1, 0);
  after.runs.slice(first).forEach(({ agent_id, outcome, started_at, ended_at = started_at, cost = 0 }, nth) => {
    const was = earlier[first + nth];
    if (outcome && !was?.outcome) note({ kind: 'run', outcome, millis: ended_at - started_at }, agent_id);
    if (cost !== (was?.cost ?? 0)) note({ kind: 'cost', amount: sum(cost, -(was?.cost ?? 0)) }, agent_id);
  });
}
