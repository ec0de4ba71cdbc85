import { randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { poster } from '../harness/load.mjs';

const require = createRequire(import.meta.url);
const versionOf = (name) => require(`../node_modules/@restatedev/${name}/package.json`).version;
const handlers = join(import.meta.dirname, '../handlers/restate.mjs');

// The default ports, which are free in a new namespace.
const INGRESS = 'http://127.0.0.1:8080';
const ADMIN = 'http://127.0.0.1:9070';
const SERVICE = 'http://127.0.0.1:9080';
const headers = { 'content-type': 'application/json' };

const settings = {
  RESTATE_DEFAULT_NUM_PARTITIONS: '4',
  // The default, spelled out: the log server acknowledges a record after it has synced its write-ahead log.
  RESTATE_LOG_SERVER__ROCKSDB_DISABLE_WAL_FSYNC: 'false',
  RESTATE_DISABLE_TELEMETRY: 'true',
  // By default the server and the SDK log every invocation, and Handbrain does not.
  RESTATE_LOG_FILTER: 'warn',
};

async function succeeds(url, body) {
  const post = body && { method: 'POST', headers, body: JSON.stringify(body) };
  const response = await fetch(url, { ...post, signal: AbortSignal.timeout(10_000) });
  const text = await response.text();
  if (!response.ok) throw new Error(`HTTP ${response.status} ${text}`);
  return true;
}

export default {
  name: 'Restate',

  describe: () =>
    `${versionOf('restate-server')} with SDK ${versionOf('restate-sdk')}: ` +
    `${settings.RESTATE_DEFAULT_NUM_PARTITIONS} partitions, fsync on, a virtual object with one ctx.run, services for the team`,

  async start({ programs }) {
    if (Object.keys(networkInterfaces()).some((name) => name !== 'lo')) {
      throw new Error('Its server runs only in a network namespace with nothing but loopback. Use npm run bench.');
    }
    // The program itself and not its npm wrapper, so that the process id is the one that uses the CPU.
    const program = require.resolve(`@restatedev/restate-server-linux-${process.arch}/bin/restate-server`);
    const server = await programs.start('restate-server', [program, '--no-logo'], {
      env: settings,
      ready: () => succeeds(`${ADMIN}/health`),
    });
    const service = await programs.start('the service', [process.execPath, handlers], {
      env: { RESTATE_LOGGING: 'WARN' },
      ready: (output) => /^ready$/m.test(output),
    });
    await programs.until('the service is registered', () => succeeds(`${ADMIN}/deployments`, { uri: SERVICE }));
    await programs.until('the service answers', () => succeeds(`${INGRESS}/echo/first/run`, {}));

    const post = poster(programs, INGRESS, headers);
    return {
      pids: { server, service },
      task: (input) => post(`/echo/${randomUUID()}/run`, input),
      team: (input) => post('/leader/run', input),
    };
  },
};
