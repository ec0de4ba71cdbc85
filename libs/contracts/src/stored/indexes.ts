import { ordinalOf, sessionKeyOf } from '../tasks/ids.js';
import { packTurn } from './pending-turns.js';
import { must, standingOf, treeField, type Records } from './record-fields.js';
import type { TaskRecord } from './records.js';
import type { TaskState } from '../tasks/task.js';

// Part of the stored format. Each partition has these sorted sets of text. A member is a few words, and most
// members start with a time, so they sort by it.

export const index = {
  all: (tenant: string): string => `all:${tenant}`,
  state: (tenant: string, state: TaskState): string => `${state}:${tenant}`,
  session: (key: string): string => `in:${key}`,
  /** A user's own tasks and, of other trees that they take part in, the root and what waits for them. */
  user: (tenant: string, user: string): string => `of:${tenant}:${JSON.stringify(user)}`,
  /** The tasks that have a question or a review open. Other items of the inbox are found by their state. */
  asking: (tenant: string): string => `asking:${tenant}`,
  /** The roots that a conversation began with an agent or a team: all, or one user's. */
  sent: (tenant: string, to: string, user?: string): string => `sent:${tenant}:${JSON.stringify([to, user])}`,
  /** `time task_id` */
  timers: 'timers',
  /** Each turn that has not ended, as `packTurn` writes it. */
  turns: 'turns',
  /** `turn_id worker` */
  claims: 'claims',
  /** `time JSON` of an agent's latest refusals. */
  refusals: (tenant: string, agentId: string): string => `refusals:${tenant}:${agentId}`,
  /** Each `MemoryFiling` that state has not yet taken into its team's memory. */
  memory: 'memory',
  /** One member: the highest number that any removed session gave an event. */
  floor: 'floor',
  /** `root_id tenant` of each root that has stored something, scored by when to look whether its tree is gone. */
  artifacts: 'artifacts',
};

export const sortable = (millis: number): string => millis.toString(36).padStart(9, '0');
export const timeOf = (member: string): number => parseInt(member.slice(0, 9), 36);
export const wordOf = (member: string, nth: number): string => member.split(' ')[nth] ?? '';

/** When the first of a task's timers is due. Infinity if it has none. */
export function dueOf(task: TaskRecord): number {
  const { sleeps = [], receives = [], questions = [], cancellations = [], review, halt, ended } = task;
  const { retry_at = Infinity, check_at = Infinity, fetch_at = Infinity, remove_at = Infinity } = task;
  // A halted root's review waits for the resume.
  const timers = [...sleeps, ...receives, ...questions, ...cancellations, halt ?? review, ended];
  return timers.reduce(
    (first, timer) => Math.min(first, timer?.due ?? Infinity),
    Math.min(retry_at, check_at, fetch_at, remove_at),
  );
}

/** How many questions and reviews of a task wait for a person. */
export const asksOf = ({ questions = [], review }: Partial<TaskRecord> = {}): number =>
  questions.length + Number(review !== undefined);

/** Where a task is listed. A commit writes the difference between before and after. */
export function indexEntries(tree: Records, task: TaskRecord): Map<string, string> {
  const { tenant, owner } = must(tree, treeField.tree);
  const { task_id, turn, people = [], questions = [], review } = task;
  const listed = `${sortable(task.created_at)}${ordinalOf(task_id).toString(36).padStart(4, '0')} ${task_id}`;
  const entries = new Map([
    [index.all(tenant), listed],
    [index.state(tenant, standingOf(task).state), listed],
    [index.session(sessionKeyOf(task_id)), listed],
  ]);
  for (const user of [owner, ...people, ...questions.map(({ to }) => to), review?.to ?? owner])
    entries.set(index.user(tenant, user), listed);
  if (asksOf(task) > 0) entries.set(index.asking(tenant), listed);
  if (!task.link && tree.get(treeField.said)) {
    const { agent = '', team = agent } = must(tree, treeField.spec(task_id));
    entries.set(index.sent(tenant, team), listed).set(index.sent(tenant, team, owner), listed);
  }
  const due = dueOf(task);
  if (due < Infinity) entries.set(index.timers, `${sortable(due)} ${task_id}`);
  if (turn?.claim) entries.set(index.claims, `${turn.turn_id} ${turn.claim.worker}`);
  if (turn) entries.set(index.turns, packTurn(tree, task, turn));
  return entries;
}
