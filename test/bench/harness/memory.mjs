import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

export const MIB = 2 ** 20;

/** With `VmHWM`, at their highest. */
export function residentBytes(pid, field = 'VmRSS') {
  return 1024 * Number(new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
}

/** What a program must be started with, so that it can be weighed. */
export const WITH_SCALES = { NODE_OPTIONS: `--expose-gc --import ${import.meta.resolve('./scales.mjs')}` };

/** In MiB, after a full collection, with buffers and without compiled code. The gateway shares a thread with the registry, and the runtime with state. */
export async function heaps({ dir, pids }) {
  const weigh = async (name) => Number(await text(connect(join(dir, `${name}.sock`)))) / MIB;
  return {
    'Gateway heap': await weigh(`${pids.up}-main`),
    'Runtime heap': await weigh(`${pids.up}-thread`),
    'Worker heap': await weigh(`${pids.worker}-main`),
  };
}

/** In MiB. */
export const residents = (pids) =>
  Object.fromEntries(Object.entries(pids).map(([name, pid]) => [`${name} RSS`, residentBytes(pid) / MIB]));
