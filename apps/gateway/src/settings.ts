import { z } from 'zod';
import { commonSettings, duration, pairOf, pemFile, required } from '#service';
import { parseAllowed } from './push/guard.js';

const allowList = z
  .string()
  .default('')
  .transform((text, ctx) => {
    try {
      return parseAllowed(text);
    } catch (error) {
      ctx.addIssue((error as Error).message);
      return z.NEVER;
    }
  });

const hostNames = z
  .string()
  .default('')
  .transform((text) => text.split(/[\s,]+/).filter(Boolean))
  .refine(
    (names) => names.every((name) => /^([\w.-]+|\[[\da-f:]+\])$/i.test(name)),
    'must be host names, such as app.example.com, with no scheme or port',
  );

export const gatewaySettings = commonSettings
  .extend({
    HANDBRAIN_TOKEN: required,
    HANDBRAIN_MAX_STREAMS: z.coerce.number().int().min(1).default(50_000),
    HANDBRAIN_HOST: z.string().default('127.0.0.1'),
    HANDBRAIN_PORT: z.coerce.number().int().min(0).max(65_535).default(7400),
    HANDBRAIN_PUBLIC_URL: z.url({ protocol: /^https?$/, error: 'must be an http(s) URL' }).optional(),
    HANDBRAIN_TLS_CERT: pemFile,
    HANDBRAIN_TLS_KEY: pemFile,
    HANDBRAIN_MCP_WAIT: duration('20s'),
    HANDBRAIN_MCP_ORIGINS: hostNames,
    HANDBRAIN_PUSH_ALLOW: allowList,
    HANDBRAIN_PUSH_RETRY_FOR: duration('24h'),
  })
  .superRefine(pairOf('HANDBRAIN_TLS_CERT', 'HANDBRAIN_TLS_KEY'));

export type GatewaySettings = z.infer<typeof gatewaySettings>;

/** Injects the settings. */
export const SETTINGS = Symbol('settings');
