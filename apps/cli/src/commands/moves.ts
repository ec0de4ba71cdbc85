import type { Command } from 'commander';
import type { Task } from '#sdk';
import { connect } from '../connection.js';
import { daily, print, type DailyOptions } from './daily.js';

const MOVES = [
  ['accept', 'Sign off a completed task, which archives it'],
  ['cancel', 'Cancel a task and all that is open below it'],
  ['retry', 'Try a failed task again; its stored steps are not repeated'],
] as const;

const report = (options: DailyOptions, task: Task): void =>
  print(options, task, `Task ${task.task_id} is ${task.state}`);

export function addMoves(program: Command): void {
  for (const [move, description] of MOVES) {
    daily(program, move, { description, json: 'the task', examples: ['TASK'] })
      .argument('<task>', "the task's id")
      .action(async (taskId: string, options: DailyOptions) => {
        const client = await connect(options.data);
        report(options, await client[move](taskId));
      });
  }

  daily(program, 'rework', {
    description: 'Send a completed task back to its agent',
    json: 'the task',
    examples: ["TASK 'Shorter, please'"],
  })
    .argument('<task>', "the task's id")
    .argument('<reason>', 'what should change; the agent reads it as feedback')
    .action(async (taskId: string, reason: string, options: DailyOptions) => {
      const client = await connect(options.data);
      report(options, await client.rework(taskId, reason));
    });
}
