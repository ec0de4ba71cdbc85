/** `npm run test:long` adds what costs too much for every change: full sizes, and an install that builds from git. */
export const IS_LONG = Boolean(process.env.HANDBRAIN_TEST_LONG);
