import type { Command } from 'commander';
import type { Client, Task } from '#sdk';
import { connect } from '../connection.js';
import { safeJson } from '../terminal/text.js';
import { daily, type DailyOptions } from '../commands/daily.js';
import { printResult, reportFailure, untilInterrupted } from './following.js';

async function printEvents(client: Client, taskId: string, signal: AbortSignal): Promise<Task> {
  for await (const event of client.watch(taskId, { signal })) {
    console.log(safeJson(event));
    if (event.type !== 'gap' && event.task) return event.task;
  }
  return client.get(taskId, { signal });
}

export function addWatch(program: Command): void {
  daily(program, 'watch', {
    description: "Follow a task's tree until the task settles, and print its result",
    json: 'each event, on a line of its own,',
    notes:
      'The exit code is 0 only if the task succeeded. Ctrl-C leaves the task running.\nIt waits through questions, reviews and halts.',
    examples: ['TASK'],
  })
    .argument('<task>', "the task's id")
    .action(async (taskId: string, { data, json }: DailyOptions) => {
      const client = await connect(data);
      const task = await untilInterrupted(
        () => taskId,
        data,
        async (signal) => {
          if (json) return printEvents(client, taskId, signal);
          const { follow } = await import('../follow/follow.js');
          return follow(client, taskId, { data, signal });
        },
      );
      if (!task || reportFailure(task, data) || json) return;
      console.log();
      printResult(task);
    });
}
