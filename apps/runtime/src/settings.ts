import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { MAX_REPLICAS } from '#channels';
import { MAX_TURNS } from '#core';
import { commonSettings, duration } from '#service';

export const runtimeSettings = commonSettings.extend({
  HANDBRAIN_INSTANCE: z.string().default(() => randomUUID()),
  HANDBRAIN_NATS_REPLICAS: z.coerce.number().int().min(1).max(MAX_REPLICAS).optional(),
  HANDBRAIN_CHANNEL_CAPACITY: z.coerce.number().int().min(1).max(MAX_TURNS).default(100_000),
  HANDBRAIN_RUNTIME_CAPACITY: z.coerce.number().int().min(1).max(MAX_TURNS).optional(),
  HANDBRAIN_SIGN_OFF_AFTER: duration('7d', '100ms'),
  HANDBRAIN_RETENTION: duration('7d', '100ms'),
  HANDBRAIN_OUTPUT_RETENTION: duration('24h', '100ms'),
  HANDBRAIN_OUTPUT_MEGABYTES: z.coerce.number().int().min(1).default(256),
});

export type RuntimeSettings = z.infer<typeof runtimeSettings>;
export const SETTINGS = Symbol('settings');
