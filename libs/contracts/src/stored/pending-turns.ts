import type { ChannelKey } from '../channels/channels.js';
import { rootOf } from '../tasks/ids.js';
import { must, treeField, type Records } from './record-fields.js';
import type { TaskRecord, TurnRecord } from './records.js';
import { DEFAULT_ENVIRONMENT } from '../tasks/task.js';

const DEFAULT_MAX_PARALLEL = 64;

/** All that decides when a turn is offered. An index holds it, so that a new owner need not load any tree. */
export interface PendingTurn extends Omit<TurnRecord, 'claim' | 'emitted'>, Required<ChannelKey> {
  tenant: string;
  /** Which of the keys its tree is ordered by. */
  ordered_by: 'session_environment' | 'session' | 'user';
  priority: number;
  max_parallel: number;
}

export function pendingTurn(tree: Records, { task_id, route }: TaskRecord, turn: TurnRecord): PendingTurn {
  const { tenant, owner, session_id, team } = must(tree, treeField.tree);
  const root = must(tree, treeField.spec(rootOf(task_id)));
  const key = team?.transport?.internal?.channel_key ?? 'session_environment';
  const limit = Math.min(
    team?.stop_conditions?.max_parallel ?? Infinity,
    root.stop_conditions?.max_parallel ?? Infinity,
  );
  return {
    turn_id: turn.turn_id,
    queue: turn.queue,
    queued_at: turn.queued_at,
    ticket: turn.ticket,
    tenant,
    user: owner,
    model: route?.model ?? route?.agent_id ?? '',
    session_id,
    environment: root.environment ?? DEFAULT_ENVIRONMENT,
    ordered_by: key !== 'session_or_user' ? key : root.session_id === undefined ? 'user' : 'session',
    priority: must(tree, treeField.spec(task_id)).priority ?? root.priority ?? 0,
    max_parallel: limit < Infinity ? limit : DEFAULT_MAX_PARALLEL,
    paced: turn.paced,
    starts: turn.starts,
    suspect: turn.suspect,
    team: turn.team,
  };
}

/** Part of the stored format. A member is removed by its text, so the fields' order and defaults are part of it too. */
export const packTurn = (tree: Records, task: TaskRecord, turn: TurnRecord): string =>
  JSON.stringify(pendingTurn(tree, task, turn));

export const unpackTurn = (member: string): PendingTurn => JSON.parse(member) as PendingTurn;
