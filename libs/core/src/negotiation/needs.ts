import { assertFits, isSettled, must, Refusal, resolutionKey, suppliedIn, treeField } from '#contracts';
import type { CallOf, Need, TaskRecord, Terms, Verdict } from '#contracts';
import { PARENT_ENDED } from '../tasks/closing.js';
import { returnToParent, start, type Child } from '../tasks/delegation.js';
import type { Draft } from '../draft.js';
import { revive } from '../turns/endings.js';
import { isAnswered, record } from '../turns/journal.js';
import { openQuestion } from '../people/questions.js';
import { underReview } from '../review/delegator.js';
import { review } from '../review/reviewers.js';
import { become, forbidden, isCurrent } from '../tasks/tasks.js';
import { match, negotiationsInForce } from './matching.js';
import { note, passOn } from './offers.js';
import { routeOf } from './routing.js';
import { partsOf, wholeOf } from './splitting.js';

/** An agent that still needs more after this many answers has declined. */
const MAX_ASKS = 3;
const NEEDS_INPUT = 'needs_input';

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
  const whole = wholeOf(d, task);
  if (whole.link?.supplies) {
    become(d, task, 'waiting', { code: NEEDS_INPUT, message });
    tellNeed(d, whole.task_id);
  } else {
    const schema = fields.length > 1 ? { type: 'object', required: fields } : undefined;
    openQuestion(d, task, { question: message, schema });
    become(d, task, 'input_required', { code: NEEDS_INPUT, message });
  }
}

const waitsForInput = ({ state, reason }: Readonly<TaskRecord>): boolean =>
  state === 'waiting' && reason?.code === NEEDS_INPUT;

/** Tells a child's parent what it, or a part of it, needs. The parent hears of one need at a time. */
export function tellNeed(d: Draft, childId: string): void {
  const child = d.read(childId) as Child;
  const { parent_id, name, nth } = child.link;
  const key = resolutionKey(name, nth);
  const tasks: Readonly<TaskRecord>[] = [child];
  for (const task of tasks) tasks.push(...partsOf(d, task));
  const needy = tasks.find(waitsForInput);
  const said = needy?.negotiations?.at(-1);
  if (!needy || !said || !isCurrent(d, child) || isAnswered(d, d.read(parent_id), key)) return;
  const need: Need = {
    task_id: needy.task_id,
    agent_id: said.agent_id,
    fields: said.fields ?? [],
    reason: said.reason ?? null,
  };
  record(d, d.edit(parent_id), { key, value: { need } });
}

function withMore(d: Draft, { task_id }: Readonly<TaskRecord>, given: object): Terms {
  const terms = must(d.tree, treeField.spec(task_id));
  const supplied = { ...terms.supplied, ...given };
  assertFits(supplied, 'The input that was supplied');
  return { ...terms, supplied };
}

/** Takes a person's answer and offers the task again. One that would only get it rejected is refused. */
export function takeAnswer(d: Draft, task: TaskRecord, answer: unknown): void {
  const fields = fieldsNeededBy(task);
  const given = suppliedIn(answer, fields);
  if (!given) throw new Refusal('invalid_answer', `The answer must be an object with ${listed(fields)}`);
  const terms = withMore(d, task, given);
  const found = match(d, task, terms);
  const { agent_id } = routeOf(task);
  const fault = found instanceof Refusal ? undefined : found.unfit.find((one) => one.agent_id === agent_id);
  if (fault)
    throw new Refusal('invalid_answer', `With this answer, "${agent_id}" cannot take the task. ${fault.reason ?? ''}`);
  d.tree.put(treeField.spec(task.task_id), terms);
  start(d, task);
}

export function goUnanswered(d: Draft, task: TaskRecord): void {
  giveUp(d, task, `It needs ${listed(fieldsNeededBy(task))}, which nobody gave in time`);
}

/** Is called only while the journal has no answer to this call. */
export function supply(d: Draft, parent: TaskRecord, { name, nth, task_id, value }: CallOf<'supply'>): void {
  const child = underReview(d, parent, name);
  if (child.link.nth === nth) {
    if (isSettled(child.state)) revive(d, d.edit(child.task_id));
    return;
  }
  const needy = d.tree.get(treeField.task(task_id));
  const asked = needy?.negotiations?.some(({ decision }) => decision === NEEDS_INPUT);
  if (!needy || !asked || wholeOf(d, needy).task_id !== child.task_id || child.link.nth !== nth - 1) {
    throw forbidden(child, 'It needs no input.');
  }

  const supplied = value && suppliedIn(value, fieldsNeededBy(needy));
  if (supplied) d.tree.put(treeField.spec(task_id), withMore(d, needy, supplied));
  const whole = d.edit(child.task_id);
  whole.link = { ...child.link, nth };
  // It may have ended meanwhile, or a person may have given it to another agent.
  if (whole.reason?.code === PARENT_ENDED) revive(d, whole);
  else if (isSettled(whole.state)) returnToParent(d, whole);
  else if (whole.state === 'submitted') review(d, whole);
  else if (waitsForInput(needy) && supplied) start(d, d.edit(task_id));
  else if (waitsForInput(needy))
    giveUp(d, d.edit(task_id), `It needs ${listed(fieldsNeededBy(needy))}, which the delegator did not supply`);
  d.later(() => tellNeed(d, whole.task_id));
}
