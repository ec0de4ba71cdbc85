import { must, runId, sessionField } from '#contracts';
import type { ClaimCommand, ClockCommand, Grant, Refusal, Route, TaskRecord } from '#contracts';
import { assignmentFor } from '../context/assignment.js';
import { start } from '../tasks/delegation.js';
import type { Draft } from '../draft.js';
import { isSuspect, voidFailures } from './endings.js';
import { staleClaim } from './fencing.js';
import { journalPage } from './journal.js';
import { findTaker, isOnOffer, takeMatch } from '../negotiation/offers.js';
import { currentRoute, isAgreed, obstacleTo, queueFor, routeOf } from '../negotiation/routing.js';
import { denialsToCall, turnAway } from '../permissions/calling.js';
import { pinRun } from '../permissions/terms.js';
import { charge, countStall } from '../stop-conditions/accounts.js';
import { hold, isHalted } from '../stop-conditions/halting.js';
import { mayBeginTurn, startsCountedRun } from '../stop-conditions/limits.js';
import { become, hasLiveRun, termsOf } from '../tasks/tasks.js';

/** A live run stays on its version, and a new one takes the current version. An offer goes to whom it was matched. */
function nextRoute(d: Draft, task: Readonly<TaskRecord>): Route {
  return hasLiveRun(task) || !isAgreed(task) ? routeOf(task) : currentRoute(d, task);
}

/** Queues the task's next turn. A task has at most one. */
export function queueTurn(d: Draft, task: TaskRecord): void {
  if (task.turn) return;
  if (isHalted(d, task)) {
    hold(d, task);
    return;
  }
  task.turns += 1;
  const run = runId(task.task_id, task.runs.length + (hasLiveRun(task) ? 0 : 1));
  enqueue(d, task, `${run}.t${task.turns}`, nextRoute(d, task));
}

function enqueue(d: Draft, task: TaskRecord, turn_id: string, route: Route): void {
  const { now } = d.world;
  const queue = queueFor(d, route);
  const starts = !hasLiveRun(task);
  task.route = route;
  if (task.turn?.queue !== queue) {
    d.countTurn(queue);
    task.turn = {
      turn_id,
      queue,
      queued_at: task.turn?.queued_at ?? now,
      ticket: d.ticket ?? [now, must(d.session, sessionField.session).seq],
      paced: (!task.link && task.turns === 1) || undefined,
      starts: starts || undefined,
      suspect: isSuspect(d, task) || undefined,
      team: (task.team ?? d.head.team)?.name,
    };
  }
  become(d, task, 'queued', obstacleTo(d.directory, route, starts));
}

/** Moves an unclaimed turn if another queue is now the right one, and otherwise says why it waits. */
export function reroute(d: Draft, { task_id, turn_id }: Extract<ClockCommand, { type: 'reroute' }>): void {
  const { turn } = d.read(task_id);
  if (turn?.turn_id !== turn_id || turn.claim) return;
  const task = d.edit(task_id);
  if (isAgreed(task) || takeMatch(d, task, findTaker(d, task))) enqueue(d, task, turn_id, nextRoute(d, task));
}

/** The policy may have changed since the task was matched. If its agent has not taken it yet, another still may. */
function isStillPermitted(d: Draft, held: Readonly<TaskRecord>): boolean {
  const denial =
    d.directory.policy && !hasLiveRun(held) && denialsToCall(d, held, termsOf(d, held))(routeOf(held).agent_id);
  if (!denial) return true;
  const task = d.edit(held.task_id);
  task.turn = undefined;
  if (isAgreed(task)) turnAway(d, task, denial);
  else start(d, task);
  return false;
}

/** Grants an offered turn to the first claim that comes from its queue, and to no other. */
export function claim(d: Draft, { task_id, turn_id, queue, worker, claim_id, cached }: ClaimCommand): Grant | Refusal {
  const { turn } = d.read(task_id);
  if (turn?.turn_id !== turn_id || turn.queue !== queue) throw staleClaim(turn_id);
  if (!turn.claim) {
    // The broker may still hold an offer that has been withdrawn, or that the partition's last owner made.
    if (!d.world.gate.hasOffered(turn_id)) throw staleClaim(turn_id);
    if (!isStillPermitted(d, d.read(task_id)) || !mayBeginTurn(d, d.read(task_id))) return staleClaim(turn_id);
    const task = d.edit(task_id);
    task.turn = { ...turn, claim: { worker, claim_id } };
    const { evaluates, agent_id } = routeOf(task);
    if (evaluates && !isAgreed(task))
      become(d, task, 'queued', { code: 'offered', message: `Offered to "${agent_id}"` });
    else beginTurn(d, task);
  } else if (turn.claim.claim_id !== claim_id || turn.claim.worker !== worker) {
    throw staleClaim(turn_id);
  }

  const task = d.read(task_id);
  const isSameRun =
    hasLiveRun(task) &&
    cached?.run_id === runId(task_id, task.runs.length) &&
    (cached.tree ?? d.head.after) === d.head.after;
  const goesOn = isSameRun && cached.seen > (task.journal.uncached ?? -1);
  const seen = goesOn ? cached.seen : undefined;
  return {
    assignment: seen === undefined ? assignmentFor(d, task) : undefined,
    offer: isOnOffer(task) || undefined,
    journal: journalPage(d, task, seen ?? 0),
    replayed: task.journal.replayed ?? null,
    lease: d.world.lease,
  };
}

export function beginTurn(d: Draft, task: TaskRecord): void {
  if (startsCountedRun(task)) charge(d, task, 'runs', 1);
  countStall(d, task);
  if (task.blocked) task.journal = { ...task.journal, uncached: task.journal.length };
  task.blocked = undefined;
  if (!hasLiveRun(task)) {
    const { agent_id, version } = routeOf(task);
    task.runs = [...task.runs, { cause: task.cause, agent_id, version, started_at: d.world.now }];
    pinRun(d, task, agent_id);
    if (task.cause === 'retry') voidFailures(task);
  }
  become(d, task, 'running');
}
