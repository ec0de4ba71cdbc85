import { FORMAT, Refusal, sessionField, taskView, treeField } from '#contracts';
import type { CreateCommand, Task, Team } from '#contracts';
import type { Draft } from './draft.js';
import { findTeam } from './negotiation/candidates.js';
import { findTaker, takeMatch } from './negotiation/offers.js';
import { addTask } from './tasks.js';
import { queueTurn } from './turns.js';

export function createRoot(d: Draft, command: CreateCommand): Task | null {
  const { task_id, by, session_id, spec, digest } = command;
  const existing = d.tree.get(treeField.tree);
  if (existing) {
    if (existing.digest === digest) return taskView(d.tree, task_id);
    throw new Refusal('idempotency_conflict', `This Idempotency-Key made task ${task_id} from a different body`);
  }

  const team = spec.team === undefined ? undefined : findTeam(d.world.directory(by.tenant), spec.team);
  assertLed(command, team);
  const session = d.session.get(sessionField.session) ?? {
    format: FORMAT,
    tenant: by.tenant,
    session_id,
    after: d.world.retention?.floor || undefined,
    seq: d.world.retention?.floor ?? 0,
    at: d.world.now,
    roots: 0,
    open: 0,
  };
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

  const task = addTask(d, task_id, spec);
  const found = findTaker(d, task);
  if (found instanceof Refusal) throw found;
  d.world.gate.assertRoom(by);
  if (takeMatch(d, task, found)) queueTurn(d, task);
  return command.waits ? null : taskView(d.tree, task_id);
}

function assertLed({ spec }: CreateCommand, team: Team | undefined): void {
  if (team?.leader !== undefined && spec.agent !== undefined && spec.agent !== team.leader) {
    throw new Refusal('invalid_request', `Team "${team.name}" is led by "${team.leader}", not by "${spec.agent}"`);
  }
  if ((team?.leader ?? spec.agent ?? spec.capability) !== undefined) return;
  const message = team
    ? `Team "${team.name}" has no leader, so the task must name the capability or agent that leads`
    : 'A task must name a capability, an agent or a team';
  throw new Refusal('invalid_request', message);
}
