import { randomUUID } from 'node:crypto';
import { Option, type Command } from 'commander';
import type { Client, RootSpec, Task } from '#sdk';
import { connect } from '../connection.js';
import { commandLine } from '../terminal/hints.js';
import { safeJson } from '../terminal/text.js';
import { wholeNumber } from '../commands/arguments.js';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { printResult, reportFailure, untilInterrupted } from './following.js';
import { inputOf, type InputOptions } from './input.js';

/** How long Ctrl-C may wait to learn the task's id. */
const NAMING_MILLIS = 3000;

interface RunOptions
  extends
    DailyOptions,
    InputOptions,
    Pick<RootSpec, 'agent' | 'team' | 'fallback' | 'goal' | 'language' | 'environment'> {
  priority?: number;
  permissions?: string[];
  session?: string;
  signOff?: RootSpec['sign_off'];
  idempotencyKey?: string;
  detach?: boolean;
}

function followNew(client: Client, spec: RootSpec, { data, idempotencyKey }: RunOptions): Promise<Task | undefined> {
  const idempotency_key = idempotencyKey ?? randomUUID();
  let taskId: string | undefined;
  const onStart = (id: string): void => {
    taskId = id;
    console.error(`Task ${id}`);
  };
  // A request that waits has not told the id yet. The same key gives the same task, and so its id.
  const askAgain = (): Promise<string | undefined> =>
    client.submit(spec, { idempotency_key, signal: AbortSignal.timeout(NAMING_MILLIS) }).then(
      ({ task_id }) => task_id,
      () => undefined,
    );
  return untilInterrupted(
    () => taskId ?? askAgain(),
    data,
    async (signal) => {
      const { startAndFollow } = await import('../follow/follow.js');
      return startAndFollow(client, spec, { output: process.stderr, data, signal, idempotency_key, onStart });
    },
  );
}

async function run(capability: string | undefined, options: RunOptions): Promise<void> {
  const { data, json, detach, idempotencyKey, input, inputFile, text, textFile, session, signOff, ...fields } = options;
  if (!capability && !fields.agent && !fields.team) {
    throw new Error(`Name a capability, an --agent or a --team. "${commandLine(['agents'], data)}" lists the agents`);
  }
  const client = await connect(data);
  const spec = { capability, ...fields, session_id: session, sign_off: signOff, input: await inputOf(options) };
  if (detach) {
    const created = await client.submit(spec, { idempotency_key: idempotencyKey });
    print(options, created, created.task_id);
    return;
  }

  const task = await followNew(client, spec, options);
  if (!task) return;
  if (json) console.log(safeJson(task, 2));
  if (!reportFailure(task, data) && !json) printResult(task);
}

export function addRun(program: Command): void {
  daily(program, 'run', {
    description: 'Start a task, follow it, and print its result',
    json: 'the whole task',
    notes: `Progress goes to stderr and the result to stdout. The exit code is 0 only if the
task succeeded. Ctrl-C leaves the task running. A team's transport.human says how the
task is followed: under S1 and S3 there is no progress, but questions and reviews are
shown. If a stop condition halts the task, it ends and names the command that resumes it.`,
    examples: [`summarize --input '{"text": "..."}'`, '--agent chat --text Hello --session mine'],
  })
    .argument('[capability]', 'what to do; any agent that declares it may be chosen')
    .option('--agent <id>', 'who does it')
    .option('--team <name>', 'the team that does it')
    .option('--fallback <capability>', 'what to try if nobody takes it')
    .addOption(new Option('--input <json>', 'the input, as JSON').conflicts(['inputFile', 'text', 'textFile']))
    .addOption(
      new Option('--input-file <file>', 'the same from a file, or - for stdin').conflicts(['text', 'textFile']),
    )
    .addOption(new Option('--text <text>', 'the input, as plain text').conflicts('textFile'))
    .option('--text-file <file>', 'the same from a file, or - for stdin')
    .option('--goal <text>', 'what the task is for')
    .option('--language <tag>', 'such as de or zh; only agents that support it are chosen')
    .option(
      '--priority <n>',
      'of your tasks that wait, the higher start first (-1000 to 1000, default: 0)',
      wholeNumber,
    )
    .option('--permissions <list>', 'all that it and the tasks below it may do, between commas', (list) =>
      list
        .split(',')
        .map((one) => one.trim())
        .filter(Boolean),
    )
    .option('--session <id>', 'the conversation that it belongs to')
    .option('--environment <name>', 'the set of workers that run it')
    .addOption(new Option('--sign-off <mode>', 'auto archives it as soon as it completes').choices(['manual', 'auto']))
    .option('--idempotency-key <key>', 'the same key gives the same task')
    .option('--detach', "print the task's id, and do not follow it")
    .action(run);
}
