import { pendingTurn, type Command } from '#contracts';
import type { Decision, TaskChange } from './decision.js';
import type { Draft } from './draft.js';

// Messages follow from what changed, so no rule can forget to send one.

export function queuedIn(d: Draft, { before, after }: TaskChange): Decision['queued'] {
  const { turn } = after;
  return !turn || turn.claim || turn === before?.turn ? [] : [pendingTurn(d.tree, after, turn)];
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
