import { z } from 'zod';
import { commonSettings, pairOf, pemFile, required } from '#service';

export const gatewaySettings = commonSettings
  .extend({
    HANDBRAIN_TOKEN: required,
    HANDBRAIN_MAX_STREAMS: z.coerce.number().int().min(1).default(50_000),
    HANDBRAIN_HOST: z.string().default('127.0.0.1'),
    HANDBRAIN_PORT: z.coerce.number().int().min(0).max(65_535).default(7400),
    HANDBRAIN_TLS_CERT: pemFile,
    HANDBRAIN_TLS_KEY: pemFile,
  })
  .superRefine(pairOf('HANDBRAIN_TLS_CERT', 'HANDBRAIN_TLS_KEY'));

export type GatewaySettings = z.infer<typeof gatewaySettings>;
