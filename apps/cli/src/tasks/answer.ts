import type { Command } from 'commander';
import { taskOf, type Question } from '#contracts';
import type { Client } from '#sdk';
import { connect } from '../connection.js';
import { commandLine } from '../terminal/hints.js';
import { safeJson } from '../terminal/text.js';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { questionsOf, withDescendants } from '../commands/listing.js';

export function readAnswer(typed: string, schema: Question['schema'] = {}): unknown {
  if (schema.type === 'string' || (Array.isArray(schema.enum) && schema.enum.includes(typed))) return typed;
  if (schema.type === 'boolean' && /^(y|yes|n|no)$/i.test(typed)) return /^y/i.test(typed);
  if (Object.keys(schema).length === 0 && /^(n|no)$/i.test(typed)) {
    // An agent that asked for approval would take the text for true.
    throw new Error(
      `The question has no schema, so "${typed}" is ambiguous. Answer false, or '"${typed}"' for the text`,
    );
  }
  try {
    return JSON.parse(typed);
  } catch {
    // Where text will not do, the mesh refuses it and says what the schema wants.
    return typed;
  }
}

async function findQuestion(client: Client, taskId: string, questionId?: string, data?: string): Promise<Question> {
  const task = await client.get(taskId);
  const tasks = questionId && taskOf(questionId) === taskId ? [task] : await withDescendants(client, task);
  const open = questionsOf(tasks).filter(({ question_id }) => questionId === undefined || question_id === questionId);
  const [question] = open;
  if (!question) {
    throw new Error(
      `Task ${taskId} has no open question${questionId ? ` ${questionId}` : ''}. Its state is ${task.state}`,
    );
  }
  if (open.length > 1) {
    const show = commandLine(['show', taskId], data);
    throw new Error(`Task ${taskId} has ${open.length} open questions. Name one with --question: "${show}" lists them`);
  }
  return question;
}

export function addAnswer(program: Command): void {
  daily(program, 'answer', {
    description: "Answer the open question in a task's tree",
    json: 'the task that asked',
    notes: `The answer is read by the question's schema:
  a string, or one of an enum's words   as typed
  a boolean                             yes, no, y, n, true or false
  anything else, or no schema           as JSON if it is JSON (false, 42, {"a": 1}),
                                        and otherwise as text; a bare "no" is refused as ambiguous`,
    examples: ['TASK yes', `TASK '{"copies": 2}' --question TASK.q1`],
  })
    .argument('<task>', "the task's id, or the question's")
    .argument('<answer>', 'the answer')
    .option('--question <id>', 'which question, if several are open')
    .action(async (id: string, typed: string, options: DailyOptions & { question?: string }) => {
      const client = await connect(options.data);
      const named = options.question ?? (taskOf(id) === id ? undefined : id);
      const { question_id, schema } = await findQuestion(client, taskOf(id), named, options.data);
      const answer = readAnswer(typed, schema);
      const task = await client.answer(taskOf(question_id), question_id, answer);
      print(options, task, `Answered ${question_id} with ${safeJson(answer)}`);
    });
}
