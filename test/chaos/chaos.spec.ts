import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { CHECKOUT } from '../support/up.js';
import type { Report } from './report.js';

async function chaos(...args: string[]) {
  const child = spawn(process.execPath, [join(CHECKOUT, 'dist/test/chaos/main.js'), ...args]);
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return { code: child.exitCode, stdout, stderr };
}

test('the short pass of the chaos suite finds no violation', async () => {
  const { code, stdout, stderr } = await chaos('--seed', '1', '--json');
  if (code !== 0) throw new Error(stderr + stdout);
  const { violations, exercised, recovery } = JSON.parse(stdout) as Report;
  expect(violations).toEqual([]);
  expect(exercised.tasks).toBeGreaterThanOrEqual(700);
  expect(recovery.map(({ kind }) => kind)).toContain('kill-primary');
}, 600_000);
