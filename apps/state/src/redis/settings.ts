import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { z } from 'zod';
import { commonSettings, pairOf, pemFile, required } from '#service';

const usesTls = (url: string): boolean => /^rediss:/i.test(url);

/** The message leaves the URL out, as it may hold a password. */
const redisUrl = required
  .trim()
  .refine(
    (url) => !url.includes('://') || (/^rediss?:/i.test(url) && URL.canParse(url)),
    'must be like redis://:password@host:6379, or rediss:// for TLS, with the password percent-encoded',
  );

export const stateSettings = commonSettings
  .extend({
    HANDBRAIN_REDIS_URL: redisUrl,
    HANDBRAIN_REDIS_CA: pemFile,
    HANDBRAIN_REDIS_CERT: pemFile,
    HANDBRAIN_REDIS_KEY: pemFile,
    HANDBRAIN_PARTITIONS: z.coerce.number().int().min(1).max(256).optional(),
  })
  .superRefine(pairOf('HANDBRAIN_REDIS_CERT', 'HANDBRAIN_REDIS_KEY'))
  .refine(
    ({ HANDBRAIN_REDIS_URL: url, HANDBRAIN_REDIS_CA: ca, HANDBRAIN_REDIS_CERT: cert }) =>
      usesTls(url) || (ca ?? cert) === undefined,
    { path: ['HANDBRAIN_REDIS_URL'], error: 'must start with rediss://, as a CA or a certificate is set for Redis' },
  );

export type StateSettings = z.infer<typeof stateSettings>;

export function redisTls(settings: StateSettings): ConnectionOptions | undefined {
  const {
    HANDBRAIN_REDIS_URL: url,
    HANDBRAIN_REDIS_CA: ca,
    HANDBRAIN_REDIS_CERT: cert,
    HANDBRAIN_REDIS_KEY: key,
  } = settings;
  if (!usesTls(url)) return undefined;
  // Node sends no server name by itself, and hosted servers route by it. It may not be an address.
  const { hostname } = new URL(url);
  return { ca, cert, key, servername: isIP(hostname.replace(/^\[|\]$/g, '')) ? undefined : hostname };
}
