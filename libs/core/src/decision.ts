import type { Directory, EventRecord, Notice, Records, TaskRecord, Work } from '#contracts';

/** What is stored of one tree and its session. Either may be empty. */
export interface Facts {
  session: Records;
  tree: Records;
}

/** All else that a rule may know. */
export interface World {
  now: number;
  lease: number;
  directory: (tenant: string) => Directory;
}

export interface TaskChange {
  before: TaskRecord | undefined;
  after: TaskRecord;
}

/** What a command comes to. The changes must be on disk before any of the rest leaves the runtime. */
export interface Decision {
  /** The records to write, by field. */
  session: ReadonlyMap<string, unknown>;
  tree: ReadonlyMap<string, unknown>;
  /** The task records among them. */
  tasks: TaskChange[];
  events: EventRecord[];
  work: { queue: string; work: Omit<Work, 'format' | 'partition'> }[];
  notices: { worker: string; notice: Notice }[];
  /** The answer for the sender, or a `Refusal`. */
  reply: unknown;
}
