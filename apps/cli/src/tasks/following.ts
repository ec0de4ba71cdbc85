import type { Task, TaskState } from '#sdk';
import { commandLine, settlingCommands } from '../terminal/hints.js';
import { safeLine, safeValue } from '../terminal/text.js';

// What `run` and `watch` share.

const SUCCESS: TaskState[] = ['accepted', 'completed', 'archived'];
/** What a shell reports for a program that SIGINT or SIGPIPE ended. */
const INTERRUPTED = 130;
const BROKEN_PIPE = 141;

/** Runs `follow`, which resolves to the task at rest. Ctrl-C ends only the following, and gives no task. */
export async function untilInterrupted(
  findId: () => string | Promise<string | undefined>,
  data: string | undefined,
  follow: (signal: AbortSignal) => Promise<Task>,
): Promise<Task | undefined> {
  const interrupt = new AbortController();
  // Not `once`: the live view's own handler ends the process when it finds itself the only one.
  process.on('SIGINT', () => interrupt.abort());
  for (const stream of [process.stdout, process.stderr]) stream.once('error', () => process.exit(BROKEN_PIPE));
  try {
    return await follow(interrupt.signal);
  } catch (error) {
    if (!interrupt.signal.aborted) throw error;
    console.error(`\n${farewell(await findId(), data)}`);
    process.exitCode = INTERRUPTED;
    return undefined;
  }
}

function farewell(taskId: string | undefined, data: string | undefined): string {
  if (taskId === undefined)
    return `The mesh has not confirmed the task. If it has it, "${commandLine(['tasks'], data)}" lists it.`;
  const commands = ['watch', 'cancel'].map((name) => `  ${commandLine([name, taskId], data)}`);
  return ['The task goes on. To follow it again, or to stop it:', ...commands].join('\n');
}

/** Says why on stderr and sets the exit code, unless the task succeeded. */
export function reportFailure({ task_id, state, reason }: Task, data?: string): boolean {
  if (SUCCESS.includes(state)) return false;
  const ending = state === 'failed' ? state : `was ${state}`;
  console.error(`error: Task ${task_id} ${ending}${reason ? `: ${safeLine(reason.message)}` : ''}`);
  if (state === 'halted') {
    const commands = settlingCommands({ kind: 'halt', task_id, reason: reason ?? undefined }, data);
    console.error(['Nothing is lost. To go on, or to give it up:', ...commands].join('\n  '));
  }
  process.exitCode = 1;
  return true;
}

export function printResult({ output }: Task): void {
  console.log(safeValue(output?.result ?? null));
  // A result must not look surer than its agent is.
  for (const open of output?.open_questions ?? []) console.error(`Left open: ${safeLine(safeValue(open))}`);
}
