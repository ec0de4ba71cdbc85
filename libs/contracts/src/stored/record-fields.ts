import type { TaskArtifact } from '../context/artifacts.js';
import type { Team } from '../directory/directory.js';
import { rootOf } from '../tasks/ids.js';
import type { Entry } from './journal.js';
import { MAX_HISTORY } from '../common/limits.js';
import type { MemoryProposal } from '../context/memory.js';
import type { Pin } from '../access/permissions.js';
import type {
  AccountRecord,
  NameRecord,
  OutputRecord,
  QueueItem,
  QueueRecord,
  SessionRecord,
  Span,
  TallyRecord,
  TaskRecord,
  TreeRecord,
} from './records.js';
import type { HistoryItem } from '../tasks/session.js';
import type { StoredEvent } from './stored-events.js';
import type { Fact, Terms, Trail } from '../tasks/task.js';
import type { TaskTrace } from '../wire/trace.js';
import type { Ownership } from '../access/visibility.js';

// Part of the stored format: where each record lies, and the reading of them.

/** The name of a field that holds a `T`. */
export type Field<T> = string & { readonly holds?: T };

export const sessionField = {
  session: 'session' as Field<SessionRecord>,
  state: 'state' as Field<[key: string, value: unknown][]>,
  root: (number: number): Field<string> => `root:${number}`,
  /** What is kept of a removed root. The fields are a ring, so a later root takes the place of an old one. */
  past: (number: number): Field<[number: number, item: HistoryItem]> => `past:${number % MAX_HISTORY}`,
  event: (seq: number): Field<StoredEvent> => `event:${seq}`,
};

/** Within its tree, a task goes by the end of its id: nothing for the root, `-3` for a child. */
const local = (taskId: string): string => {
  const at = taskId.indexOf('-');
  return at < 0 ? '' : taskId.slice(at);
};

export const treeField = {
  tree: 'tree' as Field<TreeRecord>,
  /** The latest run of the session's events that are this tree's, and how many came before it. */
  span: 'span' as Field<[...Span, earlier: number]>,
  earlierSpan: (nth: number): Field<Span> => `span:${nth}`,
  tally: 'tally' as Field<TallyRecord>,
  facts: 'facts' as Field<Fact[]>,
  said: 'said' as Field<unknown[]>,
  task: (id: string): Field<TaskRecord> => `task${local(id)}`,
  spec: (id: string): Field<Terms> => `spec${local(id)}`,
  team: (id: string): Field<Team> => `team${local(id)}`,
  account: (id: string): Field<AccountRecord> => `account${local(id)}`,
  pins: (id: string): Field<Pin[]> => `pins${local(id)}`,
  trail: (id: string): Field<Partial<Trail>> => `trail${local(id)}`,
  trace: (id: string): Field<TaskTrace> => `trace${local(id)}`,
  output: (id: string): Field<OutputRecord> => `output${local(id)}`,
  superseded: (id: string, version: number): Field<OutputRecord> => `output${local(id)}:${version}`,
  artifacts: (id: string): Field<TaskArtifact[]> => `artifacts${local(id)}`,
  proposal: (id: string, nth: number): Field<MemoryProposal> => `proposal${local(id)}:${nth}`,
  child: (id: string, nth: number): Field<string> => `child${local(id)}:${nth}`,
  name: (id: string, name: string): Field<NameRecord> => `name${local(id)}:${JSON.stringify(name)}`,
  entry: (id: string, position: number): Field<Entry> => `entry${local(id)}:${position}`,
  position: (id: string, key: string): Field<number> => `position${local(id)}:${key}`,
  queue: (name: string): Field<QueueRecord> => `queue:${name}`,
  queued: (name: string, nth: number): Field<QueueItem> => `queue:${name}:${nth}`,
  move: (messageId: string): Field<true> => `move:${messageId}`,
};

/** Reads one session's or one tree's records. */
export interface Records {
  get: <T>(field: Field<T>) => T | undefined;
}

/** For a record that must exist, or the stored data is broken. */
export function must<T>(records: Records, field: Field<T>): T {
  const record = records.get(field);
  if (record === undefined) throw new Error(`The record "${field}" is missing`);
  return record;
}

/** The nearest team at or above a task, as it stood when it was given its task. */
export const teamOf = (records: Records, { team }: Pick<TaskRecord, 'team'>): Team | undefined =>
  team ? must(records, treeField.team(team.task_id)) : must(records, treeField.tree).team;

/** Needs the records of the tree and of its root. */
export function ownershipOf(records: Records, taskId: string): Ownership {
  const { tenant, owner } = must(records, treeField.tree);
  return { tenant, owner, people: must(records, treeField.task(rootOf(taskId))).people };
}

/** Its state and reason as users see them. */
export const standingOf = ({ state, reason, halt }: TaskRecord): Pick<TaskRecord, 'state' | 'reason'> =>
  halt ? { state: 'halted', reason: halt.reason } : { state, reason };

export function recordsOf(map: ReadonlyMap<string, unknown>): Records {
  return map as Records;
}

/** The whole numbers from `first` to `last`, for fields that are numbered. */
export function range(first: number, last: number): number[] {
  return Array.from({ length: Math.max(0, last - first + 1) }, (_, i) => first + i);
}
