import { Option, type Command } from 'commander';
import type { RootSpec } from '#sdk';
import { connect } from '../connection.js';
import { readText } from '../read-text.js';
import { commandLine } from '../terminal/hints.js';
import { safeJson, safeLine, safeValue } from '../terminal/text.js';
import { daily, print, type DailyOptions } from './daily.js';
import { reportFailure, untilInterrupted } from './following.js';

interface InputOptions {
  input?: string;
  inputFile?: string;
  text?: string;
  textFile?: string;
}

interface RunOptions extends DailyOptions, InputOptions, Pick<RootSpec, 'agent' | 'team' | 'goal' | 'environment'> {
  session?: string;
  signOff?: RootSpec['sign_off'];
  idempotencyKey?: string;
  detach?: boolean;
}

function parseJson(text: string, source: string, textOption: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new Error(`${source} is not JSON: ${(cause as Error).message}. For plain text, use ${textOption}`, { cause });
  }
}

async function inputOf({ input, inputFile, text, textFile }: InputOptions): Promise<unknown> {
  if (input !== undefined) return parseJson(input, '--input', '--text');
  if (inputFile !== undefined) return parseJson(await readText(inputFile), `--input-file ${inputFile}`, '--text-file');
  return textFile === undefined ? text : readText(textFile);
}

async function run(capability: string | undefined, options: RunOptions): Promise<void> {
  const { agent, team, goal, environment, session: session_id, signOff: sign_off, data } = options;
  if (!capability && !agent && !team) {
    throw new Error(`Name a capability, an --agent or a --team. "${commandLine(['agents'], data)}" lists the agents`);
  }
  const client = await connect(data);
  const spec = { capability, agent, team, goal, environment, session_id, sign_off, input: await inputOf(options) };
  const created = await client.submit(spec, { idempotency_key: options.idempotencyKey });
  const { task_id } = created;
  if (options.detach) {
    print(options, created, task_id);
    return;
  }

  const task = await untilInterrupted(task_id, data, async (signal) => {
    console.error(`Task ${task_id}`);
    const { follow } = await import('../follow/follow.js');
    return follow(client, task_id, { output: process.stderr, data, signal });
  });
  if (!task) return;
  if (options.json) console.log(safeJson(task, 2));
  if (reportFailure(task) || options.json) return;
  console.log(safeValue(task.output?.result ?? null));
  // A result must not look surer than its agent is.
  for (const open of task.output?.open_questions ?? []) console.error(`Left open: ${safeLine(safeValue(open))}`);
}

export function addRun(program: Command): void {
  daily(program, 'run', {
    description: 'Start a task, follow it, and print its result',
    json: 'the whole task',
    notes: `Progress goes to stderr and the result to stdout. The exit code is 0 only if the
task succeeded. Ctrl-C leaves the task running.`,
    examples: [`summarize --input '{"text": "..."}'`, '--agent chat --text Hello --session mine'],
  })
    .argument('[capability]', 'what to do; any agent that declares it may be chosen')
    .option('--agent <id>', 'who does it')
    .option('--team <name>', 'the team that does it')
    .addOption(new Option('--input <json>', 'the input, as JSON').conflicts(['inputFile', 'text', 'textFile']))
    .addOption(
      new Option('--input-file <file>', 'the same from a file, or - for stdin').conflicts(['text', 'textFile']),
    )
    .addOption(new Option('--text <text>', 'the input, as plain text').conflicts('textFile'))
    .option('--text-file <file>', 'the same from a file, or - for stdin')
    .option('--goal <text>', 'what the task is for')
    .option('--session <id>', 'the conversation that it belongs to')
    .option('--environment <name>', 'the set of workers that run it')
    .addOption(new Option('--sign-off <mode>', 'auto archives it as soon as it completes').choices(['manual', 'auto']))
    .option('--idempotency-key <key>', 'the same key gives the same task')
    .option('--detach', "print the task's id, and do not follow it")
    .action(run);
}
