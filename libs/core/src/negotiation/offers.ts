import { isRefusal, must, Refusal, treeField } from '#contracts';
import type { NegotiationRecord, Reason, RespondCommand, TaskRecord, Verdict } from '#contracts';
import { noteDeniedCall } from '../acts.js';
import { finish } from '../tasks/closing.js';
import { start } from '../tasks/delegation.js';
import type { Draft } from '../draft.js';
import { staleClaim } from '../turns/fencing.js';
import { mayBeginTurn } from '../stop-conditions/limits.js';
import { beginTurn } from '../turns/turns.js';
import { match, negotiationsInForce, type Match } from './matching.js';
import { askForInput } from './needs.js';
import { routeOf } from './routing.js';
import { split } from './splitting.js';

const MAX_REASONS_TOLD = 20;

/** Whether a worker holds the task's turn only to answer the offer. */
export const isOnOffer = ({ turn, state }: Readonly<TaskRecord>): boolean =>
  turn?.claim !== undefined && state === 'queued';

export function findTaker(d: Draft, task: Readonly<TaskRecord>): Match | Refusal {
  return match(d, task, must(d.tree, treeField.spec(task.task_id)));
}

/** Routes the task to whom the match found. If that is nobody, it is rejected with every reason given. */
export function takeMatch(d: Draft, task: TaskRecord, found: Match | Refusal): boolean {
  if (found instanceof Refusal) {
    task.route = undefined;
    finish(d, task, 'rejected', { code: found.code, message: found.message });
    return false;
  }
  const known = negotiationsInForce(task);
  const fresh = found.unfit.filter(
    (one) => !known.some((other) => sameParty(one, other) && one.reason === other.reason),
  );
  if (fresh.length > 0) task.negotiations = [...(task.negotiations ?? []), ...fresh];
  for (const denial of found.denials)
    if (fresh.some(({ reason }) => reason === denial.message)) noteDeniedCall(d, task, denial);
  task.route = found.route;
  if (!found.route) finish(d, task, 'rejected', reasonFor(negotiationsInForce(task)));
  return found.route !== undefined;
}

const sameParty = (a: NegotiationRecord, b: NegotiationRecord): boolean =>
  a.agent_id === b.agent_id && a.capability === b.capability;

/** If a smaller input would do, that is the code, with the most that any agent takes. */
export function reasonFor(negotiations: NegotiationRecord[]): Reason {
  const last = negotiations.filter(
    (one, i) => isRefusal(one) && !negotiations.slice(i + 1).some((o) => sameParty(one, o)),
  );
  const told = last.slice(0, MAX_REASONS_TOLD).map(({ agent_id, reason = '' }) => `"${agent_id}": ${reason}`);
  if (last.length > told.length) told.push(`and ${last.length - told.length} more`);
  const message = told.length > 0 ? `No agent takes it. ${told.join('; ')}` : 'No other agent can do it';
  const [roomiest] = last.filter(({ limit }) => limit).sort((a, b) => (b.limit ?? 0) - (a.limit ?? 0));
  if (roomiest) return { code: 'max_input_tokens', message, limit: roomiest.limit, actual: roomiest.actual };
  const codes = new Set(last.map(({ code }) => code));
  return {
    code: (codes.size === 1 && last[0]?.code) || 'declined',
    message,
    term: last.find(({ term }) => term)?.term,
  };
}

/** Puts what the routed agent said on the task's record. */
export function note(d: Draft, task: TaskRecord, verdict: Verdict): void {
  const { agent_id, version: agent_version, capability } = routeOf(task);
  const said = { agent_id, agent_version, capability, ...verdict, at: d.world.now };
  task.negotiations = [...(task.negotiations ?? []), said];
}

/** A refusal is an ordinary result. It costs no run and no retry, and the next candidate is tried. */
export function passOn(d: Draft, task: TaskRecord, verdict: Verdict): void {
  const { code = 'declined', reason: message = '' } = verdict;
  note(d, task, verdict);
  d.announce(task, { type: 'offer.refused', agent_id: routeOf(task).agent_id, reason: { code, message } });
  task.turn = undefined;
  start(d, task);
}

export function respond(d: Draft, { task_id, turn_id, worker, verdict, parts }: RespondCommand): Refusal | null {
  const held = d.read(task_id);
  if (held.turn?.turn_id !== turn_id || held.turn.claim?.worker !== worker) throw staleClaim(turn_id);
  // Otherwise it has accepted already, and missed the reply.
  if (!isOnOffer(held)) return null;
  const task = d.edit(task_id);
  if (verdict.decision === 'accept') {
    note(d, task, verdict);
    if (!mayBeginTurn(d, task)) return staleClaim(turn_id);
    beginTurn(d, task);
  } else if (verdict.decision === 'needs_input') {
    askForInput(d, task, verdict);
  } else if (verdict.decision === 'partial' && parts) {
    split(d, task, verdict, parts);
  } else {
    passOn(d, task, verdict);
  }
  return null;
}
