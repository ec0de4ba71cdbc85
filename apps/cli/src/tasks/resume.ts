import type { Command } from 'commander';
import type { Limits } from '#contracts';
import { connect } from '../connection.js';
import { amount, wholeNumber } from '../commands/arguments.js';
import { daily, type DailyOptions } from '../commands/daily.js';
import { reportMove } from './moves.js';

const VALUES = { duration: String, amount, n: wholeNumber };

const LIMITS: Record<keyof Limits, [value: keyof typeof VALUES, description: string]> = {
  budget: ['duration', 'how long some turn may be running, such as 3h'],
  deadline: ['duration', "calendar time, from the task's creation"],
  max_cost: ['amount', 'what steps may cost'],
  max_delegation_depth: ['n', 'levels of delegation'],
  max_tasks: ['n', 'tasks, the root included'],
  max_runs: ['n', 'runs'],
  max_rework: ['n', 'how often one task may be sent back'],
  max_stalled_turns: ['n', "one task's turns in a row without progress"],
  max_retries: ['n', "one task's failed or lost runs that are tried again"],
};

export function addResume(program: Command): void {
  const command = daily(program, 'resume', {
    description: 'Let a halted tree go on, under raised limits',
    json: 'the task',
    notes: 'Each limit is a new total, of which what is already used still counts.',
    examples: ['TASK --max-tasks 100 --budget 3h'],
  }).argument('<task>', "the root's id");
  const options = Object.entries(LIMITS).map(([limit, [value, description]]) => {
    const option = command.createOption(`--${limit.replaceAll('_', '-')} <${value}>`, description);
    command.addOption(option.argParser<unknown>(VALUES[value]));
    return [limit, option.attributeName()] as const;
  });
  command.action(async (taskId: string, given: DailyOptions & Record<string, unknown>) => {
    const limits = Object.fromEntries(options.map(([limit, name]) => [limit, given[name]]));
    reportMove(given, await (await connect(given.data)).resume(taskId, limits));
  });
}
