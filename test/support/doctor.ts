import { expect } from '@jest/globals';
import type { Project } from './up.js';

interface Finding {
  check: string;
  level: 'ok' | 'unchecked' | 'warning' | 'fault';
  message: string;
  remedy?: string;
}

/** Runs `handbrain doctor --json`. `troubles` are its warnings and faults, each as one line. */
export async function doctor(project: Project, env: Record<string, string | undefined>, ...args: string[]) {
  const unset = { HANDBRAIN_REDIS_URL: undefined, HANDBRAIN_ARTIFACTS: undefined };
  const run = project.launch(['doctor', '--json', ...args], { ...unset, ...env });
  const code = await run.exited;
  expect(run.stderr).toBe('');
  // Each password and token that a test makes up is 48 hexadecimal digits.
  expect(run.stdout).not.toMatch(/[\da-f]{48}|hb_/);
  const { ok, findings } = JSON.parse(run.stdout) as { ok: boolean; findings: Finding[] };
  const at = (...levels: string[]) => findings.filter(({ level }) => levels.includes(level));
  expect([code, ok]).toEqual(at('fault').length > 0 ? [1, false] : [0, true]);
  expect(findings.filter(({ level, remedy }) => (level === 'ok') === Boolean(remedy))).toEqual([]);
  const lines = (...levels: string[]) =>
    at(...levels).map(({ level, check, message }) => `${level} ${check}: ${message}`);
  return { findings, troubles: lines('warning', 'fault'), unchecked: lines('unchecked'), sound: lines('ok') };
}

export const like = (...patterns: RegExp[]): unknown[] => patterns.map((pattern) => expect.stringMatching(pattern));
