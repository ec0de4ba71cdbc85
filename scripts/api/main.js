// Writes down in api/ what the built package exports, routes, and takes as flags and settings.
// With --check it only compares.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { fail, installAndBuild } from '../checkout.js';

const { check } = parseArgs({ options: { check: { type: 'boolean' } } }).values;
installAndBuild('apps/cli', 'libs/testing');

const folder = mkdtempSync(join(tmpdir(), 'handbrain-api-'));
process.once('exit', () => rmSync(folder, { recursive: true }));

// Imported only now, as they need what was just installed.
const { describeCommands } = await import('./commands.js');
const { reportExports } = await import('./exports.js');
const { describeRoutes } = await import('./routes.js');
const { describeSettings } = await import('./settings.js');
const { openApi, others } = await describeRoutes();
writeFileSync(join(folder, 'cli.txt'), await describeCommands());
writeFileSync(join(folder, 'openapi.json'), openApi);
writeFileSync(join(folder, 'other-routes.txt'), others);
writeFileSync(join(folder, 'settings.txt'), describeSettings());
reportExports(folder);

if (!check) {
  rmSync('api', { recursive: true, force: true });
  cpSync(folder, 'api', { recursive: true });
} else if (spawnSync('diff', ['-ruN', 'api', folder], { stdio: 'inherit' }).status !== 0) {
  fail('The public surface differs from api/. If the change is meant, and breaks no user, run `npm run api`.');
}
