import handbrain from './handbrain.mjs';

/** The peers run as many handlers at once as there are callers. */
export default {
  ...handbrain,
  name: 'Wide',
  describe: ({ concurrency }) => `is Handbrain, with --concurrency ${concurrency} on its worker`,
  start: (options) => handbrain.start({ ...options, slots: options.concurrency }),
};
