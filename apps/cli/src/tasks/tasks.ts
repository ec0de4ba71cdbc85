import { InvalidArgumentError, Option, type Command } from 'commander';
import { isSettled, TASK_STATES, type TaskFilter, type TaskSearch, type TaskState } from '#contracts';
import type { Task } from '#sdk';
import { connect } from '../connection.js';
import { nameOf } from '../follow/tree.js';
import { ageText } from '../terminal/age.js';
import { table } from '../terminal/table.js';
import { positiveNumber } from '../commands/arguments.js';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { listTasks } from '../commands/listing.js';

interface TasksOptions extends DailyOptions, Pick<TaskFilter, 'agent' | 'team' | 'owner' | 'roots'> {
  state?: TaskState[];
  open?: true;
  idleFor?: string;
  oldest?: true;
  session?: string;
  root?: string;
  agentVersion?: string;
  limit: number;
}

const age = ({ created_at }: Task): string => ageText(Date.now() - Date.parse(created_at));

function addStates(text: string, earlier: TaskState[] = []): TaskState[] {
  const states = text.split(',').map((word) => word.trim() as TaskState);
  if (states.every((state) => TASK_STATES.includes(state))) return [...earlier, ...states];
  throw new InvalidArgumentError(`Allowed choices are ${TASK_STATES.join(', ')}.`);
}

function searchOf(q: string | undefined, options: TasksOptions): TaskSearch {
  const { agent, team, owner, roots, session: session_id, root: root_id, idleFor: idle_for } = options;
  const state = options.open ? TASK_STATES.filter((one) => !isSettled(one)) : options.state;
  const order = options.oldest && 'oldest';
  return {
    q,
    state,
    agent,
    agent_version: options.agentVersion,
    team,
    owner,
    session_id,
    root_id,
    roots,
    idle_for,
    order,
  };
}

export function addTasks(program: Command): void {
  daily(program, 'tasks', {
    description: 'List or search tasks and their children, newest first',
    json: 'the list',
    examples: ['--state input_required,halted', '--open --roots --idle-for 10m --oldest', 'invoice'],
  })
    .argument('[text]', 'only those with this in their id, session, owner, name, agent, capability, team or goal')
    .option('--state <states>', `only those in any of these: ${TASK_STATES.join(', ')}`, addStates)
    .addOption(new Option('--open', 'only those that are not settled').conflicts('state'))
    .option('--roots', 'leave out children')
    .option('--idle-for <duration>', 'only those that have not changed for so long')
    .option('--session <id>', 'only those of this session')
    .option('--root <task>', "only this root's tree")
    .option('--agent <id>', 'only those of this agent')
    .option('--agent-version <version>', 'only those whose run is under way on this version')
    .option('--team <name>', 'only those of this team')
    .option('--owner <user>', 'only those of this user')
    .option('--oldest', 'list the oldest first')
    .option('--limit <n>', 'the most to list', positiveNumber, 50)
    .action(async (text: string | undefined, options: TasksOptions) => {
      const { limit, oldest } = options;
      const page = await listTasks(await connect(options.data), searchOf(text, options), limit);
      const rows = page.items.map((task) => [task.task_id, task.state, age(task), task.executor ?? '-', nameOf(task)]);
      print(options, page, rows.length > 0 ? table([['TASK', 'STATE', 'AGE', 'AGENT', 'NAME'], ...rows]) : 'No tasks.');
      if (page.next_cursor && !options.json)
        console.error(`These are the ${oldest ? 'oldest' : 'newest'} ${limit}. For more, raise --limit.`);
    });
}
