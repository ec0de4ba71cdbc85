import { kindOfQuestion, Refusal, rootOf, taskOf, treeField } from '#contracts';
import type { AskOptions, CallOf, MoveCommand, Question, TaskRecord } from '#contracts';
import { checkerFor } from '#contracts/schemas';
import type { Draft } from '../draft.js';
import { record } from '../turns/journal.js';
import { goUnanswered, takeAnswer } from '../negotiation/needs.js';
import { grantorOf, settleRequest } from '../permissions/grants.js';
import { noteProgress } from '../stop-conditions/accounts.js';
import { forbidden } from '../tasks/tasks.js';
import { noteMove, userName } from '../tasks/trail.js';
import { address, assertAddressee } from './addressing.js';

type OpenQuestion = NonNullable<TaskRecord['questions']>[number];

export const EXPIRY = 'expiry';

export function ask(d: Draft, task: TaskRecord, call: CallOf<'ask'>, key: string): void {
  if (task.questions?.some((other) => other.key === key)) return;
  // A schema that does not compile would make a question that nobody can answer.
  if (call.schema) checkerFor(call.schema);
  openQuestion(d, task, call, key);
}

export function openQuestion(
  d: Draft,
  task: TaskRecord,
  what: Omit<Question, 'question_id'> & AskOptions,
  key?: string,
): void {
  const { question, schema, about, permission } = what;
  const asked = { question_id: `${task.task_id}.q${d.count('questions', 1)}`, question, schema, about, permission };
  const addressed = address(d, task, kindOfQuestion(what), what, permission && grantorOf(d, permission));
  task.questions = [...(task.questions ?? []), { ...asked, ...addressed, key }];
  d.announce(task, { type: 'question.asked', ...asked });
}

/** An answer may be sent to the task that asked, or to its root. */
export function answer(d: Draft, command: Extract<MoveCommand, { type: 'answer' }>): void {
  const { task_id, question_id, by } = command;
  const askerId = task_id === rootOf(taskOf(question_id)) ? taskOf(question_id) : task_id;
  const asker = d.tree.get(treeField.task(askerId)) ?? d.read(task_id);
  const question = asker.questions?.find((open) => open.question_id === question_id);
  if (!question) throw forbidden(asker, `It has no open question ${JSON.stringify(question_id)}.`);
  assertAddressee(by, question, 'This question');
  const fault = question.schema && checkerFor(question.schema)(command.answer, 'answer');
  if (fault) throw new Refusal('invalid_answer', `The ${fault}`);

  const task = d.edit(asker.task_id);
  closeQuestion(d, task, question, by.user);
  noteMove(d, task.task_id, 'answer', userName(by), `${question_id}: ${JSON.stringify(command.answer)}`);
  noteProgress(d, task_id);
  const { key, permission } = question;
  if (key === undefined) takeAnswer(d, task, command.answer);
  else if (permission === undefined) record(d, task, { key, value: command.answer });
  else record(d, task, { key, ...settleRequest(d, task, permission, by, command.answer === true) });
}

export function expireQuestion(d: Draft, task: TaskRecord, question: OpenQuestion): void {
  const { question_id, key, default: value } = question;
  closeQuestion(d, task, question, EXPIRY);
  noteMove(
    d,
    task.task_id,
    'answer',
    EXPIRY,
    `${question_id}: ${value === undefined ? 'no answer' : JSON.stringify(value)}`,
  );
  const message = `Nobody answered in time: ${question.question}`;
  if (key === undefined) goUnanswered(d, task);
  else if (value !== undefined) record(d, task, { key, value });
  else record(d, task, { key, error: { name: 'Error', code: 'expired', message, retryable: false }, redo: true });
}

function closeQuestion(d: Draft, task: TaskRecord, question: OpenQuestion, by: string): void {
  task.questions = task.questions?.filter((open) => open !== question);
  d.announce(task, { type: 'question.answered', question_id: question.question_id, by });
}
