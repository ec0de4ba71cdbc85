import { z } from 'zod';
import { MAX_SPILLED_BYTES, type Overflow } from '#contracts';
import type { Capability, Context, ContextPackage, Handoff } from '#sdk';
import { PermanentError } from './permanent-error.js';
import { runProgram } from './program.js';

const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, 'must be the name of an environment variable, without a value')
  .refine((name) => !name.startsWith('HANDBRAIN_'), 'HANDBRAIN_ variables hold credentials, and are never passed on');

export const commandFields = z.object({
  command: z.tuple([z.string().min(1)], z.string(), 'must list a program and its arguments, as in [python3, notes.py]'),
  stdin: z.enum(['json', 'text']).default('json'),
  env: z.array(variableName).default([]),
});

/** Runs the program once for each task, in `folder`. */
export function commandHandler(
  { command, stdin, env }: z.infer<typeof commandFields>,
  folder: string,
): Capability['run'] {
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

const isOverflow = (item: unknown): item is Overflow =>
  hasField(item, 'ref') && hasField(item, 'more') && String(item.ref).startsWith('ctx-store://');

/** A program has no way to read a reference, so it is given the rest of each list too. */
async function wholeHandoff({ handoff, artifacts }: Context): Promise<Handoff> {
  const whole = { ...handoff };
  for (const list of ['known_facts', 'pending_items', 'references'] as const) {
    const pieces = handoff[list].map(async (item) => (isOverflow(item) ? (await artifacts.get(item)).json() : [item]));
    whole[list] = (await Promise.all(pieces)).flat();
  }
  return whole;
}

const ALWAYS_PASSED = /^(PATH|HOME|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+)$/;

function environment(named: string[]): NodeJS.ProcessEnv {
  const passed = Object.entries(process.env).filter(([name]) => ALWAYS_PASSED.test(name) || named.includes(name));
  // The pipes carry UTF-8 whatever the locale is.
  return { PYTHONUTF8: '1', ...Object.fromEntries(passed) };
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

function hasField<Name extends string>(value: unknown, name: Name): value is Record<Name, unknown> {
  return typeof value === 'object' && value !== null && name in value;
}
