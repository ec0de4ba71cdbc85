import { execFileSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';

const handbrain = [process.execPath, join(import.meta.dirname, '../../../dist/bundle/main.js')];
const echo = join(import.meta.dirname, '../handlers/handbrain.mjs');

const versionOf = (command, ...args) =>
  /\d+\.\d+\.\d+/.exec(execFileSync(command, [...args, '--version'], { encoding: 'utf8' }))[0];

export default {
  name: 'Handbrain',

  describe: ({ servers, concurrency }) =>
    `${versionOf(...handbrain)} on NATS ${versionOf(servers.nats)} and Redis ${versionOf(servers.redis)}: ` +
    `default settings, one worker of ${concurrency} slots`,

  async start({ dir, programs, servers, concurrency, agents = echo, env: settings }) {
    const ready = (output) => /^ready\b/m.test(output);
    const env = { ...settings, HANDBRAIN_NATS_SERVER: servers.nats, HANDBRAIN_REDIS_SERVER: servers.redis };
    const up = await programs.start('handbrain up', [...handbrain, 'up', '--port', '0'], { env, ready });
    const work = [...handbrain, 'worker', agents, '--concurrency', String(concurrency)];
    const worker = await programs.start('handbrain worker', work, { env: settings, ready });

    const { url, token, pids } = JSON.parse(await readFile(join(dir, '.handbrain/connection.json'), 'utf8'));
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    return {
      url,
      headers,
      pids: { up, worker, ...pids },
      echo: {
        request: (input) => ({
          path: '/v1/tasks?wait=30s',
          headers,
          body: JSON.stringify({ capability: 'echo', input }),
        }),
        result: (task) => (task.state === 'completed' ? task.output.result : undefined),
      },
    };
  },
};
