// These scripts run before anything is installed, so they use nothing but Node.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

export function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}

/** Runs a command in the checkout, and ends this process too if it fails. */
export function run(command, args, stdio = 'inherit') {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio });
  if (error) fail(error.message);
  if (status !== 0) process.exit(status ?? 1);
}

/** Installs if the lock file has changed, and builds whatever is out of date in a project and those it needs. */
export function installAndBuild(...projects) {
  if (process.versions.node.localeCompare('20.19', 'en', { numeric: true }) < 0) {
    fail(`Node 20.19 or later is needed, and this is ${process.versions.node}`);
  }
  const changedAt = (file) => statSync(join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
    console.error('Installing dependencies');
    const flags = ['--no-save', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
    run('npm', ['install', ...flags], ['ignore', 'ignore', 'inherit']);
  }
  if (!existsSync(join(root, 'dist'))) console.error('Building');
  run(process.execPath, ['node_modules/@typescript/native/bin/tsc', '-b', ...projects]);

  // Only when it is stale, as a mesh may be running from it.
  const filesIn = (dir) => readdirSync(join(root, dir), { recursive: true }).map((file) => join(dir, file));
  const compiled = ['dist/apps', 'dist/libs'].flatMap(filesIn).filter((file) => file.endsWith('.js'));
  const inputs = ['package-lock.json', 'scripts/bundle.js', ...compiled, ...filesIn('apps/dashboard')];
  if (Math.max(...inputs.map(changedAt)) > changedAt('dist/bundle/main.js')) {
    run(process.execPath, ['scripts/bundle.js']);
  }
}
