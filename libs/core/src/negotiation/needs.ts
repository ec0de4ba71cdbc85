import { assertFits, isSettled, must, Refusal, resolutionKey, suppliedIn, treeField } from '#contracts';
import type { CallOf, Need, TaskRecord, Verdict } from '#contracts';
import { PARENT_ENDED } from '../closing.js';
import { returnToParent, start } from '../delegation.js';
import type { Draft } from '../draft.js';
import { revive } from '../endings.js';
import { record } from '../journal.js';
import { openQuestion } from '../questions.js';
import { underReview } from '../review.js';
import { become, forbidden } from '../tasks.js';
import { negotiationsInForce } from './matching.js';
import { note, passOn } from './offers.js';
import { routeOf } from './routing.js';

/** An agent that still needs more after this many answers has declined. */
const MAX_ASKS = 3;
export const NEEDS_INPUT = 'needs_input';

const listed = (fields: string[]): string => fields.map((field) => JSON.stringify(field)).join(', ');
const fieldsNeededBy = ({ negotiations }: Readonly<TaskRecord>): string[] => negotiations?.at(-1)?.fields ?? [];

function giveUp(d: Draft, task: TaskRecord, reason: string): void {
  passOn(d, task, { decision: 'decline', code: NEEDS_INPUT, reason });
}

/** Asks the code that delegated the task, if that has said that it will answer, and otherwise a person. */
export function askForInput(d: Draft, task: TaskRecord, verdict: Verdict): void {
  const { fields = [], reason = null } = verdict;
  const { agent_id } = routeOf(task);
  const asked = negotiationsInForce(task).filter((said) => said.agent_id === agent_id && said.decision === NEEDS_INPUT);
  if (asked.length >= MAX_ASKS) {
    giveUp(d, task, `It still needs ${listed(fields)} after ${MAX_ASKS} answers`);
    return;
  }
  note(d, task, verdict);
  task.turn = undefined;
  const message = `"${agent_id}" needs ${listed(fields)} to take the task${reason === null ? '' : `: ${reason}`}`;
  const { link, task_id } = task;
  if (link?.supplies) {
    become(d, task, 'waiting', { code: NEEDS_INPUT, message });
    const need: Need = { task_id, agent_id, fields, reason };
    record(d, d.edit(link.parent_id), { key: resolutionKey(link.name, link.nth), value: { need } });
  } else {
    const schema = fields.length > 1 ? { type: 'object', required: fields } : undefined;
    openQuestion(d, task, { question: message, schema });
    become(d, task, 'input_required', { code: NEEDS_INPUT, message });
  }
}

/** Adds the answer to the task's terms, or throws what is wrong with it. */
export function takeSupplied(d: Draft, task: Readonly<TaskRecord>, answer: unknown): void {
  const fields = fieldsNeededBy(task);
  const given = suppliedIn(answer, fields);
  if (!given) throw new Refusal('invalid_answer', `The answer must be an object with ${listed(fields)}`);
  const terms = must(d.tree, treeField.spec(task.task_id));
  const supplied = { ...terms.supplied, ...given };
  assertFits(supplied, 'The input that was supplied');
  d.tree.put(treeField.spec(task.task_id), { ...terms, supplied });
}

/** Is called only while the journal has no answer to this call. */
export function supply(d: Draft, parent: TaskRecord, { name, nth, value }: CallOf<'supply'>): void {
  const child = underReview(d, parent, name);
  if (child.link.nth === nth) {
    if (isSettled(child.state)) revive(d, d.edit(child.task_id));
    return;
  }
  const waits = child.state === 'waiting' && child.reason?.code === NEEDS_INPUT;
  if (child.link.nth !== nth - 1 || !(waits || child.state === 'canceled'))
    throw forbidden(child, 'It needs no input.');

  const supplied = value && suppliedIn(value, fieldsNeededBy(child));
  if (supplied) takeSupplied(d, child, supplied);
  const task = d.edit(child.task_id);
  task.link = { ...child.link, nth };
  if (task.reason?.code === PARENT_ENDED) revive(d, task);
  else if (!waits) returnToParent(d, task);
  else if (supplied) start(d, task);
  else giveUp(d, task, `It needs ${listed(fieldsNeededBy(task))}, which the delegator did not supply`);
}
