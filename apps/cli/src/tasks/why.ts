import type { Command } from 'commander';
import type { Cause, Refused } from '#contracts';
import type { Why } from '#sdk';
import { connect } from '../connection.js';
import { fromNow } from '../terminal/age.js';
import { commandLine } from '../terminal/hints.js';
import { safeLine } from '../terminal/text.js';
import { daily, print, type DailyOptions } from '../commands/daily.js';

const REFUSED: Record<Refused['what'], string> = { offer: 'Not taken', task: 'Rejected', call: 'Call refused' };

function subject({ task_id, name, count }: Cause | Refused, asked: string): string {
  const task = task_id === asked ? 'This task' : `${safeLine(name ?? 'The root')} (${task_id})`;
  return count > 1 ? `${task}, and ${count - 1} more like it` : task;
}

function causeText(cause: Cause, asked: string, data?: string): string {
  const { message, on, since, until, commands } = cause;
  const terms = [on && `on ${safeLine(on)}`, `began ${fromNow(since)}`, until && `ends ${fromNow(until)}`];
  return [
    `${subject(cause, asked)}: ${terms.filter(Boolean).join(', ')}`,
    `  ${safeLine(message)}`,
    ...commands.map((words) => `    ${commandLine(words, data)}`),
  ].join('\n');
}

function refusalText(refused: Refused, asked: string): string {
  const { what, by, message, code, term } = refused;
  const who = term ? ` by the ${term} term` : by && ` by ${by}`;
  return `  ${subject(refused, asked)}\n    ${safeLine(`${REFUSED[what]}${who ?? ''}: ${message} (${code})`)}`;
}

function describe({ task_id, state, since, causes, more_causes, refusals, more_refusals }: Why, data?: string): string {
  const refused = refusals.map((one) => refusalText(one, task_id));
  if (more_refusals > 0) refused.push(`  And ${more_refusals} more.`);
  return [
    `Task ${task_id} is ${state}. That began ${fromNow(since)}.`,
    ...causes.map((cause) => causeText(cause, task_id, data)),
    ...(more_causes > 0 ? [`And ${more_causes} more causes.`] : []),
    ...(refused.length > 0 ? [['Refused', ...refused].join('\n')] : []),
  ].join('\n\n');
}

export function addWhy(program: Command): void {
  daily(program, 'why', {
    description: 'Say what a task waits for, what was refused, and which command would move it',
    json: 'the explanation',
    notes: 'For a task that waits for others, it names what holds those up. Fill in the words in capitals.',
    examples: ['TASK'],
  })
    .argument('<task>', "the task's id")
    .action(async (taskId: string, options: DailyOptions) => {
      const why = await (await connect(options.data)).why(taskId);
      print(options, why, describe(why, options.data));
    });
}
