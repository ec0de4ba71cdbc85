import type { LanguageModelV3Message, LanguageModelV3ToolResultPart } from '@ai-sdk/provider';
import type { JsonSchema } from '#contracts';
import { isObject } from '#contracts/dto';
import type { Capability, Context, ContextPackage } from '#sdk';
import { PermanentError } from '../outside/permanent-error.js';
import { asText } from '../briefing/prompt.js';
import { call } from './call.js';
import { Children } from './children.js';
import type { ModelFile } from './fields.js';
import { leaderTools } from './leader.js';
import { clip, historyOf, requestOf, said } from './prompt.js';
import type { Model } from './provider.js';
import { Result, SUBMIT } from './result.js';
import type { Reply } from './stream.js';
import { declare, serverTools, type ModelTool } from './tools.js';

interface Setup extends Pick<ModelFile, 'agent_id' | 'instructions' | 'leader' | 'limits'> {
  model: Model;
}

type ToolCall = Extract<Reply[number], { type: 'tool-call' }>;

const AS_LEADER = `You lead. Find agents with discover, delegate parts of the work to them, and check each result before you accept it.`;
const WITH_FORM = `End by calling ${SUBMIT} with the result.`;
const WITHOUT_FORM = `End by answering in text or, to state your confidence, sources or open questions too, by calling ${SUBMIT}.`;
const LAST_ROUND = 'This is your last reply. Give your result now.';

/** Has the model reply, and answers its calls, until it gives a result. */
export async function converse(
  { agent_id, instructions, leader, limits, model }: Setup,
  { name, description, output_schema }: Omit<Capability, 'run'>,
  input: unknown,
  ctx: Context,
): Promise<ContextPackage> {
  const leads = leader ?? ctx.task.leads;
  const children = new Children(ctx);
  const result = new Result(ctx.task, output_schema as JsonSchema | undefined, children);
  const [served, history, request] = await Promise.all([
    serverTools(ctx),
    historyOf(ctx, limits),
    requestOf(ctx, input),
  ]);
  const tools = [...(leads ? leaderTools(ctx, agent_id, children) : []), ...served];
  // A plain chat goes without, so that its answer streams, and any model can hold it.
  if (tools.length > 0 || result.hasForm || ctx.task.parent_id !== null) tools.push(result.tool);

  const system = [
    instructions,
    `You are asked for your capability "${name}"${description ? `: ${description}` : ''}`,
    leads && AS_LEADER,
    tools.length > 0 && (result.hasForm ? WITH_FORM : WITHOUT_FORM),
  ];
  const prompt: LanguageModelV3Message[] = [
    { role: 'system', content: system.filter(Boolean).join('\n\n') },
    ...history,
    request,
  ];

  let lastError: string | undefined;

  /** Whatever goes wrong is the model's to deal with. */
  async function told(act: () => unknown): Promise<{ type: 'text' | 'error-text'; value: string }> {
    try {
      return { type: 'text', value: clip(asText(await act()), limits.max_tool_result) };
    } catch (error) {
      ctx.signal.throwIfAborted();
      lastError = (error as Error).message;
      return { type: 'error-text', value: clip(`Error: ${lastError}`, limits.max_tool_result) };
    }
  }

  async function answer(one: ToolCall): Promise<LanguageModelV3ToolResultPart> {
    const { toolCallId, toolName } = one;
    return { type: 'tool-result', toolCallId, toolName, output: await told(() => use(tools, one)) };
  }

  for (let round = 1; round <= limits.max_rounds; round++) {
    const isLast = round === limits.max_rounds;
    if (isLast && round > 1) prompt.push(said('user', LAST_ROUND));
    const reply = await call(ctx, model, limits, { prompt, tools: tools.map(declare) });
    prompt.push({ role: 'assistant', content: reply.map(withObjectInput) });

    const calls = reply.filter((part) => part.type === 'tool-call');
    if (calls.length === 0) {
      const text = reply.map((part) => (part.type === 'text' ? part.text : '')).join('');
      prompt.push(said('user', `${(await told(() => result.takeText(text))).value}. ${WITH_FORM}`));
    } else {
      const submits = calls.filter(({ toolName }) => toolName === SUBMIT);
      // Past the last reply nobody would read an answer, so only what goes with a result is done.
      if (isLast && submits.length === 0) break;
      // A result waits for the calls beside it, which may accept what it rests on.
      const answers = await Promise.all(calls.filter((one) => !submits.includes(one)).map(answer));
      prompt.push({ role: 'tool', content: [...answers, ...(await Promise.all(submits.map(answer)))] });
    }
    if (result.taken) return result.taken;
  }
  const fault = lastError === undefined ? '' : `. The last error that it was told: ${lastError}`;
  throw new PermanentError(`The model gave no result within limits.max_rounds of ${limits.max_rounds}${fault}`);
}

function use(tools: ModelTool[], { toolName, input }: ToolCall): unknown {
  const tool = tools.find(({ name }) => name === toolName);
  if (!tool) throw new Error(`There is no tool ${JSON.stringify(toolName)}`);
  const args = argumentsIn(input);
  if (!args) throw new Error(`The arguments must be a JSON object, and are: ${input}`);
  return tool.use(args);
}

function argumentsIn(input: string): object | undefined {
  try {
    const args: unknown = JSON.parse(input.trim() || '{}');
    return isObject(args) ? args : undefined;
  } catch {
    return undefined;
  }
}

/** A provider refuses a conversation that holds other arguments, even those of its own model. */
const withObjectInput = (
  part: Reply[number],
): Exclude<Reply[number], ToolCall> | (Omit<ToolCall, 'input'> & { input: object }) =>
  part.type === 'tool-call' ? { ...part, input: argumentsIn(part.input) ?? {} } : part;
