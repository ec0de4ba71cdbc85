import { z } from 'zod';
import { noteSecret } from '#contracts';

// What an agent's file may take from its worker's environment.

const OURS = 'HANDBRAIN_ variables hold credentials, and are never passed on';

const unset = (name: string): string => `the environment variable ${name} is not set`;

const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, { error: 'must be the name of an environment variable, without a value', abort: true })
  .refine((name) => !name.startsWith('HANDBRAIN_'), { error: OURS, abort: true })
  .refine((name) => name in process.env, { error: ({ input }) => unset(String(input)) });

export const programFields = z.object({
  command: z.tuple([z.string().min(1)], z.string(), 'must list a program and its arguments, as in [python3, notes.py]'),
  env: z.array(variableName, 'must list names, as in [NOTES_API_KEY]').default([]),
});

const ALWAYS_PASSED = /^(PATH|HOME|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+)$/;

export function environment(named: string[]): NodeJS.ProcessEnv {
  const passed = Object.entries(process.env).filter(([name]) => ALWAYS_PASSED.test(name) || named.includes(name));
  // The pipes carry UTF-8 whatever the locale is.
  return { PYTHONUTF8: '1', ...Object.fromEntries(passed) };
}

function fillIn(text: string, ctx: z.RefinementCtx, onValue?: (value: string) => void): string {
  return text.replace(/\$\{([A-Za-z_]\w*)\}/g, (_, name: string) => {
    const value = process.env[name]?.trim() ?? '';
    if (name.startsWith('HANDBRAIN_')) ctx.addIssue(OURS);
    else if (value === '') ctx.addIssue(unset(name));
    else onValue?.(value);
    return value;
  });
}

/** Text in which `${NAME}` stands for a variable. */
export const filledIn = z.string().transform((text, ctx) => fillIn(text, ctx));

/** Likewise, and the variables' values are hidden in errors, logs and output. */
export const secret = z.string().transform((text, ctx) => fillIn(text, ctx, noteSecret));
