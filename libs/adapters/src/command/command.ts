import { z } from 'zod';
import { MAX_SPILLED_BYTES } from '#contracts';
import { isObject } from '#contracts/dto';
import type { Capability, Context } from '#sdk';
import { activeTrace } from '#telemetry/tracing';
import type { Adapter } from '../adapter.js';
import { agentFields, capabilityFields, capabilityList } from '../fields/declaration.js';
import { envelopeOf, toPackage } from '../briefing/envelope.js';
import { environment, programFields } from '../fields/environment.js';
import { outsideStep } from '../outside/outside-step.js';
import { PermanentError } from '../outside/permanent-error.js';
import { briefOf, wordsOf } from '../briefing/prompt.js';
import { fitsOf, type Fits } from '../fields/schema.js';
import { timeoutField, within } from '../outside/timeout.js';
import { runProgram } from './program.js';

const fields = agentFields
  .omit({ tools: true })
  .extend({
    capabilities: capabilityList(capabilityFields),
    ...programFields.shape,
    stdin: z.enum(['json', 'text']).optional(),
    prompt: z.enum(['stdin', 'argument']).optional(),
    timeout: timeoutField.default('1h'),
  })
  .refine(({ stdin, prompt }) => !stdin || !prompt, { path: ['prompt'], error: 'cannot be given together with stdin' });

type Command = Pick<z.infer<typeof fields>, 'command' | 'stdin' | 'prompt' | 'env' | 'timeout'>;

export const adapter: Adapter<z.infer<typeof fields>> = {
  fields,
  agentOf({ capabilities, command, stdin, prompt, env, timeout, ...agent }, folder) {
    const runOf = (fits: Fits): Capability['run'] =>
      commandHandler({ command, stdin, prompt, env, timeout }, folder, fits);
    return {
      ...agent,
      capabilities: capabilities.map((one) => ({ ...one, run: runOf(fitsOf(one.output_schema)) }) as Capability),
    };
  },
};

/** Runs the program once for each task, in `folder`. */
function commandHandler(
  { command, stdin, prompt, env, timeout }: Command,
  folder: string,
  fits: Fits,
): Capability['run'] {
  const hasEnvelope = !prompt && stdin !== 'text';
  return (input, ctx) =>
    outsideStep(
      ctx,
      'command',
      async ({ idempotency_key }) => {
        const given = hasEnvelope
          ? `${await envelopeOf(input, ctx, idempotency_key)}\n`
          : await (prompt ? promptOf(input, ctx) : textOf(input));
        const stdout = await within(timeout, command[0], ctx.signal, (signal) =>
          runProgram(prompt === 'argument' ? withArgument(command, given) : command, {
            cwd: folder,
            env: { ...environment(env), ...traceVariables() },
            stdin: prompt === 'argument' ? '' : given,
            maxStdoutBytes: MAX_SPILLED_BYTES,
            signal,
            onProgress: (line) => ctx.emit(line),
          }),
        );
        return toPackage(stdout, hasEnvelope);
      },
      ({ result }) => fits(result),
    );
}

/** Where OpenTelemetry has a program look for its parent. */
function traceVariables(): NodeJS.ProcessEnv {
  const trace = activeTrace();
  return trace ? { TRACEPARENT: trace.traceparent, TRACESTATE: trace.tracestate } : {};
}

function textOf(input: unknown): string {
  const text = isObject(input) ? input.text : input;
  if (typeof text === 'string') return text;
  throw new PermanentError('With "stdin: text", the input must be a string, or an object whose "text" is a string');
}

async function promptOf(input: unknown, ctx: Context): Promise<string> {
  const prompt = [wordsOf(input), await briefOf(ctx)].filter(Boolean).join('\n\n');
  if (prompt === '') throw new PermanentError('The task has neither an input nor a goal to make a prompt of');
  return prompt;
}

function withArgument(command: Command['command'], prompt: string): Command['command'] {
  if (prompt.includes('\0')) throw new PermanentError('An argument cannot hold the NUL character in this prompt');
  // With a space before it, no program takes it for an option, or for a file of options.
  return [...command, /^[-@]/.test(prompt) && command.at(-1) !== '--' ? ` ${prompt}` : prompt];
}
