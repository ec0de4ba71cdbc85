import { noSuchTask, Refusal, taskView, treeField } from '#contracts';
import type { Command, MoveCommand, Task } from '#contracts';
import { report } from './calls.js';
import { cancel } from './closing.js';
import { confirmAsPerson } from './context/facts.js';
import { filingsFor } from './context/memory.js';
import { createRoot } from './create.js';
import type { Decision, Facts, World } from './decision.js';
import { Draft } from './draft.js';
import { end, expire, retryRoot } from './endings.js';
import { noticesFor, queuedIn } from './messages.js';
import { observe } from './negotiation/observations.js';
import { respond } from './negotiation/offers.js';
import { reassign } from './negotiation/versions.js';
import { answer } from './questions.js';
import { removalBy, retain } from './retention.js';
import { reworkRoot, signOff } from './review.js';
import { tick } from './timers.js';
import { claim, reroute } from './turns.js';
import { why } from './why/why.js';

/** The rules. A refusal that is thrown changes nothing. */
export function decide(facts: Facts, command: Command, world: World): Decision {
  const ticket = facts.tree.get(treeField.task(command.task_id))?.turn?.ticket;
  let draft = new Draft(facts, world, ticket);
  const removal = removalBy(draft, command);
  let reply: unknown;
  try {
    reply = removal ? null : (apply(draft, command) ?? null);
    draft.settle();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    draft = new Draft(facts, world);
    reply = error;
  }
  retain(draft, facts, command.task_id);
  const tasks = [...draft.edited].map(([id, after]) => ({ before: facts.tree.get(treeField.task(id)), after }));
  return {
    session: draft.session.changed,
    tree: draft.tree.changed,
    tasks,
    observations: tasks.map(observe),
    filings: tasks.flatMap((change) => filingsFor(draft, command, change)),
    events: draft.events,
    queued: tasks.flatMap((change) => queuedIn(draft, change)),
    notices: tasks.flatMap((change) => noticesFor(command, change)),
    removal,
    reply,
  };
}

function apply(d: Draft, command: Command): unknown {
  if (command.type === 'create') return createRoot(d, command);
  if (!d.tree.get(treeField.task(command.task_id))) throw noSuchTask(command.task_id);
  switch (command.type) {
    case 'claim':
      return claim(d, command);
    case 'respond':
      respond(d, command);
      return null;
    case 'report':
      return report(d, command);
    case 'end':
      return end(d, command);
    case 'tick':
      tick(d, command.task_id);
      return null;
    case 'expire':
      expire(d, command);
      return null;
    case 'reroute':
      reroute(d, command);
      return null;
    case 'why':
      return why(d, command);
    default:
      return moveOnce(d, command);
  }
}

function moveOnce(d: Draft, command: MoveCommand): Task {
  if (command.by.tenant !== d.head.tenant) throw noSuchTask(command.task_id);
  const made = treeField.move(command.message_id);
  if (!d.tree.get(made)) {
    move(d, command);
    d.settle();
    if (d.tree.changed.size > 0) d.tree.put(made, true);
  }
  return taskView(d.tree, command.task_id);
}

function move(d: Draft, command: MoveCommand): void {
  switch (command.type) {
    case 'cancel':
      cancel(d, command.task_id, command.by.user);
      break;
    case 'accept':
      signOff(d, command.task_id);
      break;
    case 'rework':
      reworkRoot(d, command.task_id, command.reason);
      break;
    case 'retry':
      retryRoot(d, command.task_id);
      break;
    case 'reassign':
      reassign(d, command.task_id, command.by.user);
      break;
    case 'confirm':
      confirmAsPerson(d, command.task_id, command.by.user, command.fact, command.name);
      break;
    case 'answer':
      answer(d, command);
  }
}
