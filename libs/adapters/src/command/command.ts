import { z } from 'zod';
import { MAX_SPILLED_BYTES } from '#contracts';
import type { Capability, ContextPackage } from '#sdk';
import type { Adapter } from '../adapter.js';
import { agentFields, capabilityFields, capabilityList } from '../declaration.js';
import { environment, programFields } from '../environment.js';
import { hasField, wholeHandoff } from '../handoff.js';
import { PermanentError } from '../permanent-error.js';
import { runProgram } from './program.js';

const fields = agentFields.extend({
  capabilities: capabilityList(capabilityFields),
  ...programFields.shape,
  stdin: z.enum(['json', 'text']).default('json'),
});

type Command = Pick<z.infer<typeof fields>, 'command' | 'stdin' | 'env'>;

export const adapter: Adapter<z.infer<typeof fields>> = {
  fields,
  agentOf({ capabilities, command, stdin, env, ...agent }, folder) {
    const run = commandHandler({ command, stdin, env }, folder);
    return { ...agent, capabilities: capabilities.map((capability) => ({ ...capability, run }) as Capability) };
  },
};

/** Runs the program once for each task, in `folder`. */
function commandHandler({ command, stdin, env }: Command, folder: string): Capability['run'] {
  return (input, ctx) =>
    ctx.step('command', async ({ idempotency_key }) => {
      const { feedback, task, run } = ctx;
      const request = async (): Promise<string> =>
        JSON.stringify({
          input: input ?? null,
          handoff: await wholeHandoff(ctx),
          feedback,
          task,
          run,
          idempotency_key,
        });
      const stdout = await runProgram(command, {
        cwd: folder,
        env: environment(env),
        stdin: stdin === 'text' ? textOf(input) : `${await request()}\n`,
        maxStdoutBytes: MAX_SPILLED_BYTES,
        signal: ctx.signal,
        onProgress: (line) => ctx.emit(line),
      });
      return toPackage(stdout);
    });
}

function textOf(input: unknown): string {
  const text = hasField(input, 'text') ? input.text : input;
  if (typeof text === 'string') return text;
  throw new PermanentError('With "stdin: text", the input must be a string, or an object whose "text" is a string');
}

function toPackage(stdout: string): ContextPackage {
  let value: unknown;
  try {
    value = JSON.parse(stdout);
  } catch {
    return { result: stdout.replace(/\r?\n$/, '') };
  }
  return hasField(value, 'result') ? value : { result: value };
}
