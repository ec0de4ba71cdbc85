import { createRequire } from 'node:module';
import { join } from 'node:path';
import { FlowProducer, Queue, QueueEvents } from 'bullmq';
import { split } from '../handlers/team.mjs';
import { ANSWER_MS } from '../harness/load.mjs';

const { version } = createRequire(import.meta.url)('../node_modules/bullmq/package.json');
const handlers = join(import.meta.dirname, '../handlers/bullmq.mjs');

/** Without snapshots, as in `handbrain up`. */
const REDIS = ['--bind', '127.0.0.1', '--appendonly', 'yes', '--appendfsync', 'always', '--save', ''];
// The default port, which is free in a new namespace.
const connection = { host: '127.0.0.1', port: 6379 };

/** It has no server of its own: callers use its library, whose CPU is thus the load generator's. */
export default {
  name: 'BullMQ',

  describe: ({ concurrency }) =>
    `${version}: appendfsync always, a concurrency of ${concurrency}, flows for the team, callers straight on Redis`,

  async start({ programs, servers, concurrency }) {
    const redis = await programs.start('redis-server', [servers.redis, ...REDIS], {
      ready: (output) => output.includes('Ready to accept connections'),
    });
    const work = [process.execPath, handlers, JSON.stringify({ connection, concurrency })];
    const worker = await programs.start('the worker', work, { ready: (output) => /^ready$/m.test(output) });

    const open = (client) => {
      programs.beforeStop(() => client.close());
      return client.setMaxListeners(0);
    };
    const [queue, flows] = [new Queue('echo', { connection }), new FlowProducer({ connection })].map(open);
    const [echoes, teams] = ['echo', 'team'].map((name) => open(new QueueEvents(name, { connection })));
    await Promise.all([queue, flows, echoes, teams].map((client) => client.waitUntilReady()));

    return {
      pids: { redis, worker },
      task: async (data) => (await queue.add('echo', data)).waitUntilFinished(echoes, ANSWER_MS),
      async team(data) {
        const children = split(data).map((part) => ({ name: 'echo', queueName: 'echo', data: part }));
        const { job } = await flows.add({ name: 'team', queueName: 'team', data, children });
        return job.waitUntilFinished(teams, ANSWER_MS);
      },
    };
  },
};
