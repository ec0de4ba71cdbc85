import { z } from 'zod';
import { pairOf, pemFile, required } from '#service';
import { groupIn, usesTls } from './address.js';

const isOfGroup = (url: string): boolean => /^rediss?\+/i.test(url);

/** The messages leave the URL out, as it may hold a password. */
const redisUrl = required
  .trim()
  .refine(
    (url) => isOfGroup(url) || !url.includes('://') || (/^rediss?:/i.test(url) && URL.canParse(url)),
    'must be like redis://:password@host:6379, or rediss:// for TLS, with the password percent-encoded',
  )
  .refine(
    (url) => !isOfGroup(url) || groupIn(url),
    'must be like redis+sentinel://:password@one:26379,two:26379/NAME or redis+cluster://:password@one:6379,two:6379, with the password percent-encoded',
  );

const REPLICAS_RULE = 'must be a whole number, 0 or more';

export const redisSettings = z
  .object({
    HANDBRAIN_REDIS_URL: redisUrl,
    HANDBRAIN_REDIS_SENTINEL_PASSWORD: z.string().optional(),
    HANDBRAIN_REDIS_REPLICAS: z.coerce.number(REPLICAS_RULE).int(REPLICAS_RULE).min(0, REPLICAS_RULE).default(0),
    HANDBRAIN_REDIS_CA: pemFile,
    HANDBRAIN_REDIS_CERT: pemFile,
    HANDBRAIN_REDIS_KEY: pemFile,
  })
  .superRefine(pairOf('HANDBRAIN_REDIS_CERT', 'HANDBRAIN_REDIS_KEY'))
  .refine(
    ({ HANDBRAIN_REDIS_URL: url, HANDBRAIN_REDIS_CA: ca, HANDBRAIN_REDIS_CERT: cert }) =>
      usesTls(url) || (ca ?? cert) === undefined,
    { path: ['HANDBRAIN_REDIS_URL'], error: 'must start with rediss://, as a CA or a certificate is set for Redis' },
  )
  .refine(
    ({ HANDBRAIN_REDIS_URL: url, HANDBRAIN_REDIS_SENTINEL_PASSWORD: password }) =>
      password === undefined || groupIn(url)?.kind === 'sentinel',
    { path: ['HANDBRAIN_REDIS_URL'], error: 'must start with redis+sentinel://, as a password is set for sentinels' },
  );

export type RedisSettings = z.infer<typeof redisSettings>;
