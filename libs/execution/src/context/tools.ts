import {
  Refusal,
  withoutSecrets,
  type Tool,
  type Toolbox,
  type ToolHandle,
  type ToolOutcome,
  type ToolResult,
} from '#contracts';
import { isObject } from '#contracts/dto';
import type { Context } from '#sdk';
import { news, note, spans } from '#telemetry/tracing';
import type { Execution } from '../execution.js';
import { asLargeJson, assertText } from '../values.js';
import { begin, digest, optionsOf, type Numbering } from './calls.js';

/** Leaves room in a step's name for the try and the poll. */
const MAX_CALL_NAME = 200;
const LONGEST_PAUSE = 60_000;

/** Tells a tool's handle from those that the capability's own steps hold. */
const OF_A_TOOL = 'handbrain/tool';
export const toolHandleIn = (held: unknown): ToolHandle | undefined =>
  (Object(held) as Record<string, ToolHandle | undefined>)[OF_A_TOOL];

export function toolsFor(execution: Execution, step: Context['step'], next: Numbering): Context['tools'] {
  const { toolbox } = execution.capability;
  const { signal, assignment } = execution;
  const wait = assignment.task.transport?.capability !== 'S3';

  /** Each look is a step, so that any worker can go on from the last. */
  async function finish(tools: Toolbox, name: string, first: ToolOutcome): Promise<ToolResult | undefined> {
    let [outcome, hasJustEnded] = [first, false];
    for (let nth = 1; 'handle' in outcome; nth++) {
      const { handle, pause } = outcome;
      const poll = `${name}, poll ${nth}`;
      // Ever slower, as each adds to the journal.
      const millis = Math.min(Math.max(pause, 250 * 1.5 ** (nth - 1)), LONGEST_PAUSE);
      if (!wait) await execution.call({ kind: 'sleep', name: poll, millis: Math.round(millis) });
      outcome = await step(poll, async ({ release }) => {
        const now = await tools.follow(handle, { wait, signal });
        hasJustEnded = !('handle' in now);
        if (hasJustEnded) release(name);
        return now;
      });
    }
    if ('result' in outcome) return outcome.result;
    // A retry redoes only this step. Its failure is then old news, and the call is made again.
    const { error } = outcome;
    await step(`${name}, end`, () => {
      if (hasJustEnded) throw new Error(error);
    });
    return undefined;
  }

  async function call(name: string, which: string, given: unknown, cost?: number): Promise<ToolResult> {
    if (!toolbox)
      throw new Refusal('invalid_request', `"${name}" calls a tool, and its agent names no server under "tools"`);
    const [server, tool] = locate(toolbox.servers, which);
    const args = asLargeJson(given, `The arguments of "${name}"`) as Record<string, unknown>;
    const onProgress = (text: string): void => void execution.emit(withoutSecrets(text)).catch(() => undefined);
    for (let nth = 1; ; nth++) {
      const attempt = nth === 1 ? `tool ${name}` : `tool ${name}, try ${nth}`;
      const first = await step(
        attempt,
        async ({ idempotency_key, hold }) => {
          note(() => spans.tool(tool, idempotency_key));
          const outcome = await toolbox.call({ server, tool, args, idempotency_key, signal, onProgress });
          if ('error' in outcome) throw new Error(outcome.error);
          if ('handle' in outcome) hold({ [OF_A_TOOL]: outcome.handle });
          else note(() => news.toolResult(outcome.result.is_error));
          return outcome;
        },
        { cost, permission: `tool:${server}:${tool}` },
      );
      const result = await finish(toolbox, attempt, first);
      if (result) return result;
    }
  }

  return {
    list: () =>
      begin(async () => {
        if (!toolbox) return [];
        const all: Tool[] = await step('tools of its servers', () => toolbox.list(signal));
        const permissions = all.map(({ name }) => `tool:${name}`);
        const may = (await execution.call({ permissions, ...next('permitted', digest(permissions)) })) as boolean[];
        return all.filter((_, i) => may[i]);
      }),
    call: (name, tool, args: unknown = {}, options) =>
      begin(() => {
        assertText(name, "A tool call's name", MAX_CALL_NAME);
        assertText(tool, `The tool of "${name}", which follows the call's own name,`);
        if (!isObject(args)) throw new Refusal('invalid_request', `The arguments of "${name}" must be an object`);
        return call(name, tool, args, optionsOf(options, ['cost'], `The tool call "${name}"`).cost);
      }),
  };
}

/** An agent with one server may leave its name out. */
function locate(servers: string[], which: string): [server: string, tool: string] {
  const server = servers.find((name) => which.startsWith(`${name}:`));
  if (server !== undefined) return [server, which.slice(server.length + 1)];
  const [only, second] = servers;
  if (only !== undefined && second === undefined) return [only, which];
  throw new Refusal(
    'invalid_request',
    `The tool "${which}" must be named as SERVER:TOOL (servers: ${servers.join(', ')})`,
  );
}
