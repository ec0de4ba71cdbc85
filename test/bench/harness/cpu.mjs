import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

const TICK_US = 1e6 / Number(execFileSync('getconf', ['CLK_TCK'], { encoding: 'utf8' }));

/** User and system time of all threads, and of children that have ended, such as Redis's rewrites of its log. */
export function microseconds(pid) {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const afterName = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return afterName.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) * TICK_US;
}

/** Takes process ids by name, and returns a function that gives each one's CPU microseconds per task since now. */
export function meterCpu(pids) {
  const before = Object.entries(pids).map(([name, pid]) => [name, microseconds(pid)]);
  return (tasks) => Object.fromEntries(before.map(([name, used]) => [name, (microseconds(pids[name]) - used) / tasks]));
}
