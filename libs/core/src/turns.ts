import { must, queueOf, Refusal, runId, sessionField } from '#contracts';
import type { ClaimCommand, ClockCommand, Grant, Route, TaskRecord } from '#contracts';
import { assignmentFor } from './assignment.js';
import type { Draft } from './draft.js';
import { isSuspect } from './endings.js';
import { staleClaim } from './fencing.js';
import { journalPage } from './journal.js';
import { isOnline, routeFor } from './routing.js';
import { become, hasLiveRun } from './tasks.js';

export function routeOf(task: Readonly<TaskRecord>): Route {
  if (!task.route) throw new Error(`Task ${task.task_id} has a turn and no route`);
  return task.route;
}

/** A live run stays on its version. A new one takes the current version, if any can still do the task. */
function nextRoute(d: Draft, task: Readonly<TaskRecord>): Route {
  const route = hasLiveRun(task) ? undefined : routeFor(d, task);
  return route === undefined || route instanceof Refusal ? routeOf(task) : route;
}

const queueFor = (d: Draft, route: Route): string =>
  queueOf(d.head.tenant, route.agent_id, route.version, route.environment);

/** Queues the task's next turn. A task has at most one. */
export function queueTurn(d: Draft, task: TaskRecord): void {
  if (task.turn) return;
  task.turns += 1;
  const run = runId(task.task_id, task.runs.length + (hasLiveRun(task) ? 0 : 1));
  enqueue(d, task, `${run}.t${task.turns}`, task.event === 0 ? routeOf(task) : nextRoute(d, task));
}

function enqueue(d: Draft, task: TaskRecord, turn_id: string, route: Route): void {
  task.route = route;
  const { now } = d.world;
  task.turn = {
    turn_id,
    queue: queueFor(d, route),
    queued_at: task.turn?.queued_at ?? now,
    ticket: d.ticket ?? [now, must(d.session, sessionField.session).seq],
    paced: (!task.link && task.runs.length === 0) || undefined,
    suspect: isSuspect(d, task) || undefined,
  };
  const { agent_id, version, environment } = route;
  const message = `No worker is serving version ${version} of "${agent_id}" in environment "${environment}"`;
  become(d, task, 'queued', isOnline(d.directory, route) ? undefined : { code: 'agent_offline', message });
}

/** Moves an unclaimed turn if another queue is now the right one. */
export function reroute(d: Draft, { task_id, turn_id }: Extract<ClockCommand, { type: 'reroute' }>): void {
  const task = d.read(task_id);
  if (task.turn?.turn_id !== turn_id || task.turn.claim) return;
  const route = nextRoute(d, task);
  if (queueFor(d, route) !== task.turn.queue) enqueue(d, d.edit(task_id), turn_id, route);
}

/** Grants an offered turn to the first claim that comes from its queue, and to no other. */
export function claim(d: Draft, { task_id, turn_id, queue, worker, claim_id, cached }: ClaimCommand): Grant {
  const { turn } = d.read(task_id);
  if (turn?.turn_id !== turn_id || turn.queue !== queue) throw staleClaim(turn_id);
  if (!turn.claim) {
    // The broker may still hold an offer that has been withdrawn, or that the partition's last owner made.
    if (!d.world.gate.hasOffered(turn_id)) throw staleClaim(turn_id);
    const task = d.edit(task_id);
    task.turn = { ...turn, claim: { worker, claim_id } };
    if (!hasLiveRun(task)) startRun(d, task);
    become(d, task, 'running');
  } else if (turn.claim.claim_id !== claim_id || turn.claim.worker !== worker) {
    throw staleClaim(turn_id);
  }

  const task = d.read(task_id);
  const seen = cached?.run_id === runId(task_id, task.runs.length) ? cached.seen : undefined;
  return {
    assignment: seen === undefined ? assignmentFor(d, task) : undefined,
    journal: journalPage(d, task, seen ?? 0),
    replayed: task.journal.replayed ?? null,
    lease: d.world.lease,
  };
}

function startRun(d: Draft, task: TaskRecord): void {
  const { agent_id, version } = routeOf(task);
  task.runs = [...task.runs, { cause: task.cause, agent_id, version, started_at: d.world.now }];
  if (task.cause === 'retry') task.journal = { ...task.journal, retried: task.journal.length };
}
