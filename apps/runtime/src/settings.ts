import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { commonSettings, duration } from '#service';

export const runtimeSettings = commonSettings.extend({
  HANDBRAIN_INSTANCE: z.string().default(() => randomUUID()),
  HANDBRAIN_OUTPUT_RETENTION: duration('24h', '100ms'),
  HANDBRAIN_OUTPUT_MEGABYTES: z.coerce.number().int().min(1).default(256),
});

export type RuntimeSettings = z.infer<typeof runtimeSettings>;
export const SETTINGS = Symbol('settings');
