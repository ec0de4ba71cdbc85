import { createContext, Script, type Context } from 'node:vm';

export class OutOfTime extends Error {}

/** Even on an idle machine, work gets a little less of the processor than the time that passes. */
const USED_UP = 0.9;

let call: Script | undefined;
let context: Context | undefined;

function cpuMillis(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Cuts work off, even within a regular expression. Only `vm` can, at the cost of a thread for each call. */
export function within<T>(millis: number, work: () => T, onCut?: () => void): T {
  call ??= new Script('work()');
  context ??= createContext();
  context.work = work;
  const start = cpuMillis();
  try {
    // The timeout is by the clock, so work that was only kept waiting by a busy machine gets another try.
    for (let timeout = Math.ceil(millis); ; timeout *= 2) {
      try {
        return call.runInContext(context, { timeout }) as T;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
        onCut?.();
        if (cpuMillis() - start > millis * USED_UP) throw new OutOfTime(`it takes more than ${Math.ceil(millis)} ms`);
      }
    }
  } finally {
    context.work = undefined;
  }
}
