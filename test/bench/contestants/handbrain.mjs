import { execFileSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { poster } from '../harness/load.mjs';

const handbrain = [process.execPath, join(import.meta.dirname, '../../../dist/bundle/main.js')];
const ready = (output) => /^ready\b/m.test(output);

export const handlers = (name) => join(import.meta.dirname, `../handlers/${name}.mjs`);

const versionOf = (command, ...args) =>
  /\d+\.\d+\.\d+/.exec(execFileSync(command, [...args, '--version'], { encoding: 'utf8' }))[0];

export const versions = ({ servers }) =>
  `${versionOf(...handbrain)} on NATS ${versionOf(servers.nats)} and Redis ${versionOf(servers.redis)}`;

/** Resolves to the process id, as does `startWorker`. */
export function startUp({ programs, servers, env }, ...args) {
  const named = { ...env, HANDBRAIN_NATS_SERVER: servers.nats, HANDBRAIN_REDIS_SERVER: servers.redis };
  return programs.start('handbrain up', [...handbrain, 'up', '--port', '0', ...args], { env: named, ready });
}

export const startWorker = ({ programs, env }, ...args) =>
  programs.start('handbrain worker', [...handbrain, 'worker', ...args], { env, ready });

export default {
  name: 'Handbrain',
  rivals: ['Restate', 'BullMQ'],

  describe: (options) => `${versions(options)}: default settings, one worker`,

  async start(options) {
    const { dir, programs, slots, agents = handlers('handbrain'), data = join(dir, '.handbrain') } = options;
    const up = await startUp(options, '--data', data);
    const worker = await startWorker(options, agents, '--data', data, ...(slots ? ['--concurrency', `${slots}`] : []));

    const { url, token, pids } = JSON.parse(await readFile(join(data, 'connection.json'), 'utf8'));
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const post = poster(programs, url, headers);
    const operation = (capability) => async (input) => {
      const task = await post('/v1/tasks?wait=30s', { capability, input });
      if (task.state !== 'completed') throw new Error(`A task is ${task.state}: ${JSON.stringify(task.reason)}`);
      return task.output.result;
    };
    return {
      url,
      headers,
      data,
      pids: { up, worker, ...pids },
      operation,
      task: operation('echo'),
      team: operation('team'),
    };
  },
};
