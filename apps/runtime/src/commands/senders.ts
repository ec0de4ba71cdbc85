import { GATEWAY, mayServe, must, noSuchTask, Refusal, runId, senderOf, treeField } from '#contracts';
import type { Command, Records, WorkerCommand, WorkerIdentity } from '#contracts';
import type { Workers } from '#service';
import { proposalOf } from '../proposals/index.js';

const PEOPLES: readonly Command['type'][] = [
  'create',
  'cancel',
  'accept',
  'rework',
  'retry',
  'reassign',
  'resume',
  'message',
  'confirm',
  'answer',
  'why',
];

const WORKERS: readonly Command['type'][] = ['claim', 'respond', 'report', 'end', 'canceled'];

export type Sender = typeof GATEWAY | WorkerIdentity;

/** Who sent a command is told by its subject, never by what it says. */
export async function senderOn(subject: string, workers: Workers): Promise<Sender> {
  return senderOf(subject) === GATEWAY ? GATEWAY : workers.identify(subject);
}

export function signed(command: Command, sender: Sender): Command {
  if (sender === GATEWAY) {
    if (PEOPLES.includes(command.type)) return command;
  } else if (WORKERS.includes(command.type)) {
    return proposalOf(sender.worker, command);
  }
  throw new Refusal('forbidden', `${sender === GATEWAY ? sender : sender.worker} may not send "${command.type}"`);
}

/** To a worker, another tenant's task and another agent's turn look like missing ones. The rules check the claim. */
export function assertServes(identity: WorkerIdentity, command: WorkerCommand, tree: Records): void {
  const { task_id, turn_id } = command;
  const task = tree.get(treeField.task(task_id));
  if (!task) return;
  const ofTurn =
    task.turn?.turn_id === turn_id
      ? task.route?.agent_id
      : task.runs.find((_, i) => turn_id.startsWith(`${runId(task_id, i + 1)}.`))?.agent_id;
  const agent = command.type === 'canceled' ? command.agent_id : ofTurn;
  const isOwn = must(tree, treeField.tree).tenant === identity.tenant && (!agent || mayServe(identity, agent));
  if (!isOwn) throw noSuchTask(task_id);
}
