import { z } from 'zod';
import { commonSettings } from '#service';
import { redisSettings } from './redis/settings.js';

export const stateSettings = commonSettings
  .extend({ HANDBRAIN_PARTITIONS: z.coerce.number().int().min(1).max(256).optional() })
  .and(redisSettings);

export type StateSettings = z.infer<typeof stateSettings>;
