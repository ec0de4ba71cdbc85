import { FORMAT, Refusal, sessionField, taskView, treeField } from '#contracts';
import type { CreateCommand, Task } from '#contracts';
import { notePersonAct } from '../acts.js';
import type { Draft } from '../draft.js';
import { findTeam } from '../negotiation/candidates.js';
import { findTaker, takeMatch } from '../negotiation/offers.js';
import { assertMayJoin } from '../people/access.js';
import { noteSaid } from '../people/conversation.js';
import { narrow } from '../stop-conditions/accounts.js';
import { addTask } from './tasks.js';
import { assertStaffed, lead } from '../teams/plans.js';
import { assertLed, assertReviewers } from '../teams/topology.js';
import { queueTurn } from '../turns/turns.js';

export function createRoot(d: Draft, command: CreateCommand): Task | null {
  const { task_id, by, session_id, spec, digest } = command;
  const existing = d.tree.get(treeField.tree);
  if (existing) {
    if (existing.digest === digest) return taskView(d.tree, task_id);
    throw new Refusal('idempotency_conflict', `This Idempotency-Key made task ${task_id} from a different body`);
  }

  const team = spec.team === undefined ? undefined : findTeam(d.world.directory(by.tenant), spec.team);
  assertLed(spec, team);
  const session = d.session.get(sessionField.session) ?? {
    format: FORMAT,
    tenant: by.tenant,
    session_id,
    owner: by.user,
    after: d.world.retention?.floor || undefined,
    seq: d.world.retention?.floor ?? 0,
    at: d.world.now,
    roots: 0,
    open: 0,
  };
  assertMayJoin(session, by);
  const number = session.roots + 1;
  d.session.put(sessionField.session, { ...session, roots: number });
  d.session.put(sessionField.root(number), task_id);
  d.tree.put(treeField.tree, {
    format: FORMAT,
    tenant: by.tenant,
    session_id,
    owner: by.user,
    team,
    number,
    after: session.seq,
    digest,
  });

  noteSaid(d, command);
  const task = addTask(d, task_id, spec);
  narrow(d, task, spec.stop_conditions ?? {});
  if (team?.stop_conditions) narrow(d, task, team.stop_conditions);
  assertReviewers(d, undefined, spec);
  d.world.gate.assertRoom(by);
  notePersonAct(d, by, { action: 'task.create', target: task_id });
  if (team?.plan) {
    task.planned = true;
    assertStaffed(d, task);
    lead(d, task);
  } else {
    const found = findTaker(d, task);
    if (found instanceof Refusal) throw found;
    if (takeMatch(d, task, found)) queueTurn(d, task);
  }
  d.settle();
  return command.waits ? null : taskView(d.tree, task_id);
}
