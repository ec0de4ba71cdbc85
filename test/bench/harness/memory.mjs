import { readFileSync } from 'node:fs';

/** With `VmHWM`, at their highest. */
export function residentBytes(pid, field = 'VmRSS') {
  return 1024 * Number(new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
}
