import type { Command } from 'commander';
import { HandbrainError, type AgentListing, type Client, type Task } from '#sdk';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { listTasks } from '../commands/listing.js';
import { connect } from '../connection.js';
import { commandLine } from '../terminal/hints.js';
import { table } from '../terminal/table.js';
import { safeLine } from '../terminal/text.js';

/** The latest to register comes first. */
async function versionsOf(client: Client, agent: string): Promise<AgentListing[]> {
  const { items } = await client.agents({ agent });
  if (items.length === 0) throw new Error(`There is no agent ${JSON.stringify(agent)}`);
  return items;
}

const runsOn = async (client: Client, agent: string, agent_version: string): Promise<Task[]> =>
  (await listTasks(client, { agent, agent_version }, Infinity)).items;

/** Each version, with the tasks that still need it. */
async function report(client: Client, agent: string, options: DailyOptions): Promise<void> {
  const listings = await versionsOf(client, agent);
  const needing = new Map<string, Task[]>();
  for (const version of new Set(listings.map((one) => one.version)))
    needing.set(version, await runsOn(client, agent, version));
  const items = listings.map((listing) => ({
    ...listing,
    needed_by: needing.get(listing.version)?.map((task) => task.task_id),
  }));

  const rows = items.map(({ version, environment, current, availability, workers, needed_by = [] }) =>
    [version, environment, current ? 'yes' : 'no', availability, workers, needed_by.length].map(String),
  );
  const old = [...needing].filter(
    ([version, { length }]) => length > 0 && !items.some((one) => one.version === version && one.current),
  );
  const hints = old.flatMap(([version]) => [
    `\nRuns still need version ${safeLine(version)}. To list them, or to move them to the current one:`,
    `  ${commandLine(['tasks', '--agent', agent, '--agent-version', version], options.data)}`,
    `  ${commandLine(['agents', 'move', agent, version], options.data)}`,
  ]);
  const headings = ['VERSION', 'ENVIRONMENT', 'CURRENT', 'STATUS', 'WORKERS', 'RUNS ON THE VERSION'];
  print(options, { items, next_cursor: null }, [table([headings, ...rows]), ...hints].join('\n'));
}

async function previousVersion(client: Client, agent: string): Promise<string> {
  const listings = await versionsOf(client, agent);
  const versions = [...new Set(listings.map(({ version }) => version))];
  const current = listings.find((listing) => listing.current)?.version ?? '';
  const previous = versions[versions.indexOf(current) + 1];
  if (previous !== undefined) return previous;
  throw new Error(`"${agent}" has no version that registered before ${current} (known: ${versions.join(', ')})`);
}

async function move(agent: string, version: string, options: DailyOptions): Promise<void> {
  const client = await connect(options.data);
  const outcome = { moved: [] as string[], left: [] as { task_id: string; reason: string }[] };
  const known = [...new Set((await versionsOf(client, agent)).map((listing) => listing.version))];
  if (!known.includes(version)) throw new Error(`"${agent}" has no version ${version} (known: ${known.join(', ')})`);
  for (const { task_id } of await runsOn(client, agent, version)) {
    try {
      outcome.moved.push((await client.reassign(task_id)).task_id);
    } catch (error) {
      if (!(error instanceof HandbrainError && error.code === 'forbidden_move')) throw error;
      outcome.left.push({ task_id, reason: error.message });
    }
  }
  const { length } = outcome.moved;
  const lines = [`Moved ${length} ${length === 1 ? 'run' : 'runs'} off version ${version}`];
  print(options, outcome, [...lines, ...outcome.left.map(({ reason }) => `Left: ${reason}`)].map(safeLine).join('\n'));
}

export function addVersions(agents: Command): void {
  const add = (name: string, description: string, example: string, notes?: string): Command =>
    daily(agents, name, { description, json: 'the outcome', notes, examples: [example] }).argument(
      '<agent>',
      "the agent's id",
    );

  add('versions', "List an agent's versions, and how many runs still need each", 'translator').action(
    async (agent: string, options: DailyOptions) => report(await connect(options.data), agent, options),
  );

  add(
    'rollback',
    'Have new runs take the version before the current one, or the one named',
    'translator 1.4',
    'That holds until another is named, or a version that is not known yet registers.\nRuns under way stay on theirs.',
  )
    .alias('use')
    .argument('[version]', 'any version that has registered, also a later one')
    .action(async (agent: string, version: string | undefined, options: DailyOptions) => {
      const client = await connect(options.data);
      await client.useVersion(agent, version ?? (await previousVersion(client, agent)));
      await report(client, agent, options);
    });

  add(
    'move',
    'Move the runs that are under way on a version to the current one',
    'translator 1.5',
    'Each goes on from its journal, so the current version must give its calls the same names.\nA step that is running is done again, under the same key.',
  )
    .argument('<version>', 'the version to leave')
    .action(move);

  add('forget', 'Take a version that no worker serves out of the directory', 'translator 1.3')
    .argument('<version>', 'the version')
    .action(async (agent: string, version: string, options: DailyOptions) => {
      const page = await (await connect(options.data)).forgetVersion(agent, version);
      print(options, page, safeLine(`Forgot version ${version} of ${agent}`));
    });
}
