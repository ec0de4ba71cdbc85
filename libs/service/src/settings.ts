import { z } from 'zod';
import { noteSecrets, parseDuration } from '#contracts';
import { LOG_LEVELS } from '#telemetry';
import { assertPair, natsTlsSettings } from './tls.js';

export type Environment = Record<string, string | undefined>;

/** A setting such as `15s`, read as milliseconds. */
export function duration(fallback: string, least = '1ms'): z.ZodType<number> {
  return z
    .string()
    .default(fallback)
    .transform((text, ctx) => {
      try {
        return parseDuration(text);
      } catch (error) {
        ctx.addIssue((error as Error).message);
        return z.NEVER;
      }
    })
    .pipe(z.number().min(parseDuration(least), `must be at least ${least}`));
}

export const required = z.string('must be set');

/** Checks two settings that hold a certificate and its key. */
export function pairOf<Name extends string>(
  certName: Name,
  keyName: Name,
): (settings: Partial<Record<Name, string>>, ctx: z.RefinementCtx) => void {
  return ({ [certName]: cert, [keyName]: key }, ctx) => {
    try {
      assertPair(cert, key);
    } catch (error) {
      ctx.addIssue({ code: 'custom', path: [`${certName} and ${keyName}`], message: (error as Error).message });
    }
  };
}

export const logSettings = z.object({
  HANDBRAIN_LOG: z.enum(LOG_LEVELS).default('info'),
  HANDBRAIN_LOG_PAYLOADS: z.stringbool().default(false),
});

export const commonSettings = z.object({
  HANDBRAIN_NATS_URL: required,
  ...natsTlsSettings,
  HANDBRAIN_LEASE: duration('15s', '500ms'),
  ...logSettings.shape,
});

export type CommonSettings = z.infer<typeof commonSettings>;

/** An empty variable counts as unset. From now on, the secrets among them are hidden. */
export function readSettings<T>(schema: z.ZodType<T>, env: Environment): T {
  noteSecrets(env);
  const read = schema.safeParse(Object.fromEntries(Object.entries(env).filter(([, value]) => value !== '')));
  if (read.success) return read.data;
  throw new Error(read.error.issues.map((issue) => `${issue.path.join('.')}: ${issue.message}`).join('; '));
}
