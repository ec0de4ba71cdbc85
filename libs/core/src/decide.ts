import { noSuchTask, Refusal, taskView, treeField } from '#contracts';
import type { Command, MoveCommand, Task } from '#contracts';
import { notePersonAct, noteRefusal } from './acts.js';
import { report } from './turns/calls.js';
import { cancel } from './tasks/closing.js';
import { confirmAsPerson } from './context/facts.js';
import { filingsFor } from './context/memory.js';
import { createRoot } from './tasks/create.js';
import type { Decision, Facts, World } from './decision.js';
import { Draft } from './draft.js';
import { end, expire } from './turns/endings.js';
import { canceled, dropHandles } from './turns/handles.js';
import { measure } from './measure.js';
import { noticesFor, queuedIn } from './messages.js';
import { observe } from './negotiation/observations.js';
import { respond } from './negotiation/offers.js';
import { assertMayMove, assertVisible } from './people/access.js';
import { countAsks, noteSaid } from './people/conversation.js';
import { answer } from './people/questions.js';
import { reassign, retry } from './people/retrying.js';
import { acceptAsPerson, reworkAsPerson } from './people/reviews.js';
import { countActive } from './quotas.js';
import { removalBy, retain } from './retention.js';
import { resume } from './stop-conditions/halting.js';
import { sendAsPerson } from './teams/messages.js';
import { tick } from './tasks/timers.js';
import { claim, reroute } from './turns/turns.js';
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
    dropHandles(draft, facts);
    countActive(draft, facts, command.task_id);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    draft = new Draft(facts, world);
    noteRefusal(draft, command, error);
    reply = error;
  }
  retain(draft, facts, command.task_id);
  const tasks = [...draft.edited].map(([id, after]) => ({ before: facts.tree.get(treeField.task(id)), after }));
  countAsks(draft, tasks);
  return {
    session: draft.session.changed,
    tree: draft.tree.changed,
    tasks,
    observations: tasks.map(observe),
    measurements: measure(draft, tasks),
    filings: tasks.flatMap((change) => filingsFor(draft, command, change)),
    acts: draft.acts,
    debits: draft.debits,
    events: draft.events,
    queued: tasks.flatMap((change) => queuedIn(draft, change)),
    notices: tasks.flatMap((change) => noticesFor(command, change)),
    cancellations: draft.cancellations,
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
      return respond(d, command);
    case 'report':
      return report(d, command);
    case 'end':
      return end(d, command);
    case 'canceled':
      canceled(d, command);
      return null;
    case 'tick':
      tick(d, command);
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
  assertVisible(d, command.task_id, command.by);
  const made = treeField.move(command.message_id);
  if (!d.tree.get(made)) {
    assertMayMove(d, command);
    move(d, command);
    d.settle();
    if (d.tree.changed.size > 0) {
      d.tree.put(made, true);
      noteSaid(d, command);
      notePersonAct(d, command.by, { action: `task.${command.type}`, target: command.task_id });
    }
  }
  return taskView(d.tree, command.task_id);
}

function move(d: Draft, command: MoveCommand): void {
  const { task_id, by } = command;
  switch (command.type) {
    case 'cancel':
      cancel(d, task_id, by);
      break;
    case 'accept':
      acceptAsPerson(d, task_id, by, command.version);
      break;
    case 'rework':
      reworkAsPerson(d, task_id, by, command);
      break;
    case 'retry':
      retry(d, task_id, by);
      break;
    case 'reassign':
      reassign(d, task_id, by, command.agent);
      break;
    case 'resume':
      resume(d, task_id, by, command.stop_conditions);
      break;
    case 'message':
      sendAsPerson(d, task_id, by, command.data);
      break;
    case 'confirm':
      confirmAsPerson(d, task_id, by.user, command.fact, command.name);
      break;
    case 'answer':
      answer(d, command);
  }
}
