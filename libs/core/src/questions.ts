import { Refusal, rootOf, taskOf, treeField } from '#contracts';
import type { CallOf, MoveCommand, Question, TaskRecord } from '#contracts';
import { checkerFor } from '#contracts/schemas';
import type { Draft } from './draft.js';
import { record } from './journal.js';
import { takeAnswer } from './negotiation/needs.js';
import { forbidden } from './tasks.js';

export function ask(d: Draft, task: TaskRecord, { question, schema }: CallOf<'ask'>, key: string): void {
  if (task.questions?.some((other) => other.key === key)) return;
  // A schema that does not compile would make a question that nobody can answer.
  if (schema) checkerFor(schema);
  openQuestion(d, task, { question, schema }, key);
}

export function openQuestion(d: Draft, task: TaskRecord, what: Omit<Question, 'question_id'>, key?: string): void {
  const asked = { question_id: `${task.task_id}.q${d.count('questions', 1)}`, ...what };
  task.questions = [...(task.questions ?? []), { ...asked, key, to: d.head.owner, at: d.world.now }];
  d.count('open_questions', 1);
  d.announce(task, { type: 'question.asked', ...asked });
}

/** An answer may be sent to the task that asked, or to its root. */
export function answer(d: Draft, command: Extract<MoveCommand, { type: 'answer' }>): void {
  const { task_id, question_id, by } = command;
  const askerId = task_id === rootOf(taskOf(question_id)) ? taskOf(question_id) : task_id;
  const asker = d.tree.get(treeField.task(askerId)) ?? d.read(task_id);
  const question = asker.questions?.find((open) => open.question_id === question_id);
  if (!question) throw forbidden(asker, `It has no open question ${JSON.stringify(question_id)}.`);
  const fault = question.schema && checkerFor(question.schema)(command.answer, 'answer');
  if (fault) throw new Refusal('invalid_answer', `The ${fault}`);

  const task = d.edit(asker.task_id);
  task.questions = task.questions?.filter((open) => open !== question);
  d.count('open_questions', -1);
  d.announce(task, { type: 'question.answered', question_id, by: by.user });
  if (question.key === undefined) {
    takeAnswer(d, task, command.answer);
  } else {
    record(d, task, { key: question.key, value: command.answer });
  }
}
