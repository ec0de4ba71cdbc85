import { Option, type Command } from 'commander';
import { TASK_STATES, type TaskFilter } from '#contracts';
import type { Task } from '#sdk';
import { connect } from '../connection.js';
import { nameOf } from '../follow/tree.js';
import { ageText } from '../terminal/age.js';
import { table } from '../terminal/table.js';
import { positiveNumber } from './arguments.js';
import { daily, print, type DailyOptions } from './daily.js';
import { listTasks } from './listing.js';

interface TasksOptions extends DailyOptions, Pick<TaskFilter, 'state' | 'agent' | 'team' | 'owner'> {
  session?: string;
  root?: string;
  agentVersion?: string;
  limit: number;
}

const age = ({ created_at }: Task): string => ageText(Date.now() - Date.parse(created_at));

export function addTasks(program: Command): void {
  daily(program, 'tasks', {
    description: 'List tasks and their children, newest first',
    json: 'the list',
    examples: ['--state input_required'],
  })
    .addOption(new Option('--state <state>', 'only those in this state').choices(TASK_STATES))
    .option('--session <id>', 'only those of this session')
    .option('--root <task>', "only this root's tree")
    .option('--agent <id>', 'only those of this agent')
    .option('--agent-version <version>', 'only those whose run is under way on this version')
    .option('--team <name>', 'only those of this team')
    .option('--owner <user>', 'only those of this user')
    .option('--limit <n>', 'the most to list', positiveNumber, 50)
    .action(async (options: TasksOptions) => {
      const { state, agent, team, owner, session: session_id, root: root_id, limit } = options;
      const filter = { state, agent, agent_version: options.agentVersion, team, owner, session_id, root_id };
      const page = await listTasks(await connect(options.data), filter, limit);
      const rows = page.items.map((task) => [task.task_id, task.state, age(task), task.executor ?? '-', nameOf(task)]);
      print(options, page, rows.length > 0 ? table([['TASK', 'STATE', 'AGE', 'AGENT', 'NAME'], ...rows]) : 'No tasks.');
      if (page.next_cursor && !options.json) console.error(`These are the newest ${limit}. For more, raise --limit.`);
    });
}
