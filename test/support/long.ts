import { test } from '@jest/globals';

/** `npm run test:long` adds what costs too much for every change. */
export const IS_LONG = Boolean(process.env.HANDBRAIN_TEST_LONG);

export const longTest: typeof test.skip = IS_LONG ? test : test.skip;
