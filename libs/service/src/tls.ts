import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { z } from 'zod';

/** A setting that names a PEM file, read as its text. */
export const pemFile: z.ZodType<string | undefined> = z
  .string()
  .transform((path, ctx) => {
    try {
      return readFileSync(path, 'utf8');
    } catch (error) {
      ctx.addIssue((error as Error).message);
      return z.NEVER;
    }
  })
  .optional();

/** With any of these, only TLS will do. */
export const natsTlsSettings = {
  HANDBRAIN_NATS_CA: pemFile,
  HANDBRAIN_NATS_CERT: pemFile,
  HANDBRAIN_NATS_KEY: pemFile,
};

/** Throws unless a certificate and its key belong together, or both are absent. */
export function assertPair(cert: string | undefined, key: string | undefined): void {
  if ((cert === undefined) !== (key === undefined)) throw new Error('set both, or neither');
  if (cert !== undefined) createSecureContext({ cert, key });
}
