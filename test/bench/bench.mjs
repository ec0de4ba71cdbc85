// Does whatever needs the network, then runs rounds.mjs where there is none, and then the other parts.
// Nothing may be installed yet.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { statfsSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
// eslint-disable-next-line @nx/enforce-module-boundaries -- the checkout's scripts belong to no project
import { fail, installAndBuild, run } from '../../scripts/checkout.js';
import { readOptions } from './harness/options.mjs';

const TMPFS = 0x01021994;
const here = (file) => join(import.meta.dirname, file);

/** The arguments with which `unshare` runs a command in a new network namespace that has only loopback. */
function isolated(...command) {
  const user = process.getuid?.() === 0 ? [] : ['--user', '--map-root-user'];
  return [
    ...user,
    '--net',
    'sh',
    '-c',
    'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"',
    'sh',
    ...command,
  ];
}

function checkNamespace() {
  const { status, error, stderr } = spawnSync('unshare', isolated('true'), { encoding: 'utf8' });
  if (status !== 0) {
    throw new Error(
      `Cannot make a network namespace (${error?.message ?? stderr.trim()}). ` +
        "Restate's server looks for a newer release at start, so the benchmark runs only inside one. " +
        'That takes Linux, unshare (util-linux), ip (iproute2), and either root or user namespaces.',
    );
  }
}

function checkDisk() {
  if (statfsSync(tmpdir()).type === TMPFS) {
    throw new Error(`${tmpdir()} is in memory, where fsync does nothing. Set TMPDIR to a folder on a disk.`);
  }
}

function installPeers() {
  const changedAt = (file) => statSync(here(file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changedAt('node_modules/.package-lock.json') >= changedAt('package-lock.json')) return;
  console.error('Installing the peers');
  // The only install script among them reports analytics.
  const flags = ['--ignore-scripts', '--include=optional', '--no-audit', '--no-fund', '--loglevel=error'];
  run('npm', ['ci', '--prefix', here('.'), ...flags], ['ignore', 'ignore', 'inherit']);
}

/** Ends this process too if the part fails or is interrupted. */
async function runPart(command, args) {
  const part = spawn(command, args, { stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => part.kill(signal));
  const [code] = await once(part, 'exit');
  if (code !== 0) process.exit(code ?? 1);
}

try {
  const options = readOptions();
  const contest = options.contestants.length > 0;
  if (contest) checkNamespace();
  checkDisk();
  installAndBuild('apps/cli');
  if (contest) installPeers();
  const { findServers } = await import(createRequire(here('../../package.json')).resolve('#servers'));
  const settings = JSON.stringify({ ...options, servers: await findServers() });

  if (contest) await runPart('unshare', isolated(process.execPath, here('rounds.mjs'), settings));
  if (options.channels) await runPart(process.execPath, ['--expose-gc', here('channels/main.mjs'), settings]);
  if (options.mesh.length > 0) await runPart(process.execPath, [here('mesh/main.mjs'), settings]);
} catch (error) {
  fail(error.message);
}
