import type { Command } from 'commander';
import type { Task } from '#sdk';
import { connect } from '../connection.js';
import { positiveNumber } from '../commands/arguments.js';
import { daily, print, type DailyOptions } from '../commands/daily.js';

type Reviewing = DailyOptions & { version?: number };

const OF_VERSION = ['--version <n>', 'the version that you read; it is refused if there is a later one'] as const;

export const reportMove = (options: DailyOptions, task: Task): void =>
  print(options, task, `Task ${task.task_id} is ${task.state}`);

export function addMoves(program: Command): void {
  const move = (name: string, description: string, examples: string[], notes?: string): Command =>
    daily(program, name, { description, json: 'the task', notes, examples }).argument('<task>', "the task's id");

  move('accept', 'Accept a result that waits for review, or sign off a completed task', ['TASK --version 2'])
    .option(...OF_VERSION, positiveNumber)
    .action(async (taskId: string, options: Reviewing) => {
      const client = await connect(options.data);
      reportMove(options, await client.accept(taskId, { version: options.version }));
    });

  move('rework', 'Send a result back to its agent', ["TASK 'Shorter, please' --version 2"])
    .argument('<reason>', 'what should change; the agent reads it as feedback')
    .option(...OF_VERSION, positiveNumber)
    .action(async (taskId: string, reason: string, options: Reviewing) => {
      const client = await connect(options.data);
      reportMove(options, await client.rework(taskId, reason, { version: options.version }));
    });

  for (const [name, description] of [
    ['cancel', 'Cancel a task and all that is open below it'],
    ['retry', 'Try a failed or rejected task again; its stored steps are not repeated'],
  ] as const) {
    move(name, description, ['TASK']).action(async (taskId: string, options: DailyOptions) => {
      const client = await connect(options.data);
      reportMove(options, await client[name](taskId));
    });
  }

  move('reassign', 'Give a task to another agent, or to the current version of its own', [
    'TASK --agent writer',
    'TASK',
  ])
    .option('--agent <id>', 'who starts it over; without one, the run goes on where it is')
    .action(async (taskId: string, options: DailyOptions & { agent?: string }) => {
      const client = await connect(options.data);
      reportMove(options, await client.reassign(taskId, { agent: options.agent }));
    });

  move(
    'message',
    'Leave a message for an open task',
    ["TASK 'Leave out the appendix'"],
    'Its agent reads it with ctx.receive.',
  )
    .argument('<text>', 'the message')
    .action(async (taskId: string, text: string, options: DailyOptions) => {
      const client = await connect(options.data);
      print(options, await client.message(taskId, text), `Left a message for task ${taskId}`);
    });

  move(
    'confirm',
    "Confirm a fact for a task's tree",
    ["TASK 'The release is in March' --name release"],
    'Tasks that start later are handed it, and any run can list it.',
  )
    .argument('<fact>', 'the fact, as text')
    .option('--name <name>', 'it replaces an earlier fact of this name')
    .action(async (taskId: string, fact: string, options: DailyOptions & { name?: string }) => {
      const client = await connect(options.data);
      const task = await client.confirm(taskId, fact, { name: options.name });
      print(options, task, `Confirmed for the tree of ${task.root_id}`);
    });
}
