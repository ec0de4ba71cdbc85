import type { Command } from 'commander';
import type { Task } from '#sdk';
import { connect } from '../connection.js';
import { daily, print, type DailyOptions } from './daily.js';

const MOVES = [
  ['accept', 'Sign off a completed task, which archives it'],
  ['cancel', 'Cancel a task and all that is open below it'],
  ['retry', 'Try a failed or rejected task again; its stored steps are not repeated'],
  ['reassign', "Move a task's run to the current version of its agent"],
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

  daily(program, 'confirm', {
    description: "Confirm a fact for a task's tree",
    json: 'the task',
    notes: 'Tasks that start later are handed it, and any run can list it.',
    examples: ["TASK 'The release is in March' --name release"],
  })
    .argument('<task>', "the task's id")
    .argument('<fact>', 'the fact, as text')
    .option('--name <name>', 'it replaces an earlier fact of this name')
    .action(async (taskId: string, fact: string, options: DailyOptions & { name?: string }) => {
      const client = await connect(options.data);
      const task = await client.confirm(taskId, fact, { name: options.name });
      print(options, task, `Confirmed for the tree of ${task.root_id}`);
    });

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
