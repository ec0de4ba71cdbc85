import { createReadStream, createWriteStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import type { Quota, Review, RunCause, RunOutcome, StopConditions, TaskState } from '#contracts';

// All times are milliseconds since 1970, on the one clock of the machine.

export interface Setup {
  seed: number;
  lease: number;
  /** Whether work must resume within two leases. */
  timed: boolean;
  quotas: Quota[];
}

/** What every agent of the suite returns. */
export interface Result {
  value: number;
  /** The number of the run that made it. */
  run: number;
  /** The executions whose values it rests on. */
  steps: string[];
}

/** A root that a client asked for. */
export interface Submission {
  /** Its idempotency key, and its goal. */
  ref: string;
  user: string;
  limits: StopConditions;
  /** The value of its result, or null if it can have none. */
  expected: number | null;
  /** The conditions that may halt it. */
  halts: string[];
  /** Set with `task_id`, once it is acknowledged. */
  acknowledged?: number;
  task_id?: string;
  /** The first attempt got a 4xx. */
  refused?: true;
}

/** A settled root, as a client was shown it. */
interface Told {
  task_id: string;
  at: number;
  state: TaskState;
  result: Result | null;
}

export interface Move {
  task_id: string;
  move: 'answer' | 'cancel' | 'resume';
  sent: number;
  confirmed?: number;
  limits?: StopConditions;
}

export interface Seen {
  seq: number;
  type: string;
  at: number;
  task_id?: string;
  run?: number;
  /** A reason's code, a run's outcome or the text of output. Of a gap, what is gone: `output` or `events`. */
  detail?: string;
}

/** A session's events from their start, over as many connections as it took. */
export interface Reading {
  session_id: string;
  live: boolean;
  resumed: number;
  events: Seen[];
}

/** What an agent noted in some process. */
export interface Noted {
  task_id: string;
  run: number;
  pid: number;
  at: number;
}

/** A step's function has begun. */
export interface Execution extends Noted {
  id: string;
  /** How often the task had been sent back. */
  round: number;
  step: string;
  key: string;
  cost: number;
  throws: boolean;
}

/** A task at the end, with the steps in its log. */
export interface Final {
  task_id: string;
  root_id: string;
  parent_id: string | null;
  session_id: string;
  name: string | null;
  ref?: string;
  state: TaskState;
  created: number;
  version: number;
  result: Result | null;
  /** Of a root: what its tree was charged. */
  cost?: number;
  runs: { cause: RunCause; outcome: RunOutcome | null; started: number; ended: number | null; fenced: boolean }[];
  reviews: Pick<Review, 'version' | 'decision'>[];
  steps: { id: string; ended: number; spilled?: true }[];
}

export interface Fault {
  kind: string;
  target: string;
  /** Whether the rest of the mesh is meant to work meanwhile. */
  redundant: boolean;
  began: number;
  healed: number;
  /** The refs of the probes that were sent as it began, and once it had healed. */
  probes: [string[], string[]];
  /** A process that it asked to stop. */
  stopped?: number;
}

export interface History {
  setup: Setup[];
  submissions: Submission[];
  told: Told[];
  moves: Move[];
  readings: Reading[];
  /** A handler was called from its top. */
  entries: Noted[];
  executions: Execution[];
  /** A handler was given the value of this execution, as stored. */
  receipts: { id: string }[];
  tasks: Final[];
  faults: Fault[];
  /** An answer that no client should get, or a process that ended unasked. */
  surprises: { at: number; what: string }[];
}

export const emptyHistory = (): History => ({
  setup: [],
  submissions: [],
  told: [],
  moves: [],
  readings: [],
  entries: [],
  executions: [],
  receipts: [],
  tasks: [],
  faults: [],
  surprises: [],
});

export const lineOf = <Part extends keyof History>(part: Part, record: History[Part][number]): string =>
  `${JSON.stringify([part, record])}\n`;

export function save(history: History, file: string): Promise<void> {
  function* lines() {
    for (const part of Object.keys(history) as (keyof History)[])
      for (const record of history[part]) yield lineOf(part, record);
  }
  return pipeline(lines, createWriteStream(file));
}

/** Adds a file's records to a history. */
export async function load(file: string, history = emptyHistory()): Promise<History> {
  for await (const line of createInterface({ input: createReadStream(file) })) {
    const [part, record] = JSON.parse(line) as [keyof History, never];
    history[part].push(record);
  }
  return history;
}
