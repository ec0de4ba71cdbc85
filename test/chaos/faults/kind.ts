import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { until } from '../../support/up.js';
import type { Random } from '../random.js';
import type { Stage } from '../stage/stage.js';

/** How long a fault lasts, from and to, in leases. */
export const SPANS = { instant: [0, 0], brief: [0.3, 0.6], gone: [0, 0.5], long: [1.3, 1.7] } as const;

/** One fault, aimed. Between them, its steps throw unless it has really taken effect. */
export interface Blow {
  target: string;
  stopped?: number;
  hit: () => unknown;
  heal: () => unknown;
  /** Runs once work has resumed, so its time is not counted. */
  after?: () => unknown;
}

export interface Kind {
  name: string;
  span: keyof typeof SPANS;
  /** Whether the rest of the mesh is meant to work meanwhile. */
  redundant: boolean;
  aim: (stage: Stage, random: Random) => Blow | Promise<Blow>;
}

export function verify(isSo: boolean, what: string): void {
  if (!isSo) throw new Error(`It is not so that ${what}`);
}

// Small Linux images have no ps, and macOS has no /proc.
const isFrozen = (pid: number): boolean =>
  existsSync('/proc/self')
    ? readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') T ')
    : execFileSync('ps', ['-o', 'state=', '-p', String(pid)], { encoding: 'utf8' }).includes('T');

export const freezing = (target: string, pid: number): Blow => ({
  target,
  async hit() {
    process.kill(pid, 'SIGSTOP');
    await until(`${target} is frozen`, () => isFrozen(pid));
  },
  heal: () => process.kill(pid, 'SIGCONT'),
});
