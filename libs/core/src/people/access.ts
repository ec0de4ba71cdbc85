import { maySee, noSuchTask, ownershipOf, Refusal, rootOf } from '#contracts';
import type { Addressed, Bearer, MoveCommand, SessionRecord } from '#contracts';
import type { Draft } from '../draft.js';

/** What a person may not see looks missing. */
export function assertVisible(d: Draft, taskId: string, by: Bearer): void {
  if (!maySee(by, ownershipOf(d.tree, taskId))) throw noSuchTask(taskId);
}

/** What may wait for a person, and be settled by this move. */
function settledBy(d: Draft, taskId: string, type: MoveCommand['type']): (Addressed | undefined)[] {
  const { review, halt, ended } = d.read(taskId);
  if (type === 'accept' || type === 'rework') return [review, ended];
  if (type === 'resume' || type === 'cancel') return [halt];
  // A root's failure is also mended where it began, lower in its tree.
  return type === 'retry' || type === 'reassign' ? [d.read(rootOf(taskId)).ended] : [];
}

/** Those who only take part in a tree settle what is addressed to them, and make no other move. */
export function assertMayMove(d: Draft, { type, task_id, by }: MoveCommand): void {
  const { owner } = d.head;
  if (by.role === 'admin' || (by.role === 'user' && by.user === owner)) return;
  if (by.role === 'user' && (type === 'answer' || settledBy(d, task_id, type).some((item) => item?.to === by.user)))
    return;
  throw new Refusal(
    'forbidden',
    `Only its owner, ${JSON.stringify(owner)}, or an administrator can do this to the task`,
  );
}

/** A task reads its session's history and state, so another user's would give them away. */
export function assertMayJoin({ owner, session_id }: SessionRecord, { user, role }: Bearer): void {
  if (role === 'admin' || user === owner) return;
  throw new Refusal(
    'forbidden',
    `The session ${JSON.stringify(session_id)} is another user's. Choose another session_id.`,
  );
}
