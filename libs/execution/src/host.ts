import type { Artifacts } from '#artifacts';
import type { ReplyTo, WorkerCommand } from '#contracts';

/** The runtime takes the worker's name from the way that a command came by. */
export type Unsigned<C = WorkerCommand> = C extends unknown ? Omit<C, 'worker'> : never;

/** All that running a handler needs of the world. After a temporary refusal, `wanted` says whether to try again. */
export interface Host {
  /** Resolves to the runtime's reply, or throws its refusal. */
  send: <C extends Unsigned>(partition: number, command: C, wanted: () => boolean) => Promise<ReplyTo<C>>;
  /** For a run of this task. */
  artifacts: (wanted: () => boolean, taskId: string) => Artifacts;
  /** Milliseconds on a clock that never goes back. Leases are measured by it. */
  now: () => number;
  /** Without a run, it was a cancel of outside work that failed. */
  onFailure: (error: unknown, about: { task_id: string; run_id?: string; session_id?: string }) => void;
}
