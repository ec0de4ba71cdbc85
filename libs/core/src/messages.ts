import type { Command } from '#contracts';
import type { Decision, TaskChange } from './decision.js';
import type { Draft } from './draft.js';
import { isSuspect } from './endings.js';

// Messages follow from what changed, so no rule can forget to send one.

export function workFor(d: Draft, { before, after }: TaskChange): Decision['work'] {
  const { task_id, turn } = after;
  if (!turn || turn.claim || turn === before?.turn) return [];
  const work = { task_id, turn_id: turn.turn_id, queued_at: turn.queued_at };
  return [{ queue: turn.queue, work: isSuspect(d, after) ? { ...work, suspect: true } : work }];
}

export function noticesFor(command: Command, { before, after }: TaskChange): Decision['notices'] {
  if (!before?.turn?.claim) return [];
  const { turn_id, claim } = before.turn;
  // A worker learns of its own command from the reply.
  if ('worker' in command && command.turn_id === turn_id) return [];
  if (after.turn?.turn_id !== turn_id) return [{ worker: claim.worker, notice: { type: 'revoke', turn_id } }];
  return after.journal.length > before.journal.length
    ? [{ worker: claim.worker, notice: { type: 'wake', turn_id } }]
    : [];
}
