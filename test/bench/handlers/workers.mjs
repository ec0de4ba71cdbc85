import { setTimeout as delay } from 'node:timers/promises';
import { agent } from './handbrain.mjs';

export const WAIT_MS = 100;
export const SIZES = [1, 2, 4, 8];

/** The first worker serves them all, and `wait-4` is served by the first four. */
export default SIZES.filter((size) => size > Number(process.env.NTH_WORKER)).map((size) =>
  agent(`wait-${size}`, (input) => delay(WAIT_MS, { result: input })),
);
