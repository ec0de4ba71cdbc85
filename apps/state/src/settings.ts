import { z } from 'zod';
import { commonSettings, required } from '#service';

export const stateSettings = commonSettings.extend({
  HANDBRAIN_REDIS_URL: required,
  HANDBRAIN_PARTITIONS: z.coerce.number().int().min(1).max(256).optional(),
});

export type StateSettings = z.infer<typeof stateSettings>;
