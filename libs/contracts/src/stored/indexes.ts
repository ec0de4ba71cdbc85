import { ordinalOf, sessionKeyOf } from '../tasks/ids.js';
import { packTurn } from './pending-turns.js';
import { must, standingOf, treeField, type Records } from './record-fields.js';
import type { TaskRecord, TreeRecord } from './records.js';
import type { Write } from './writes.js';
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

const FIVE_DIGITS = 36 ** 5;
const digits = (number: number, length: number): string => number.toString(36).padStart(length, '0');

/** In two halves, as small integers are converted many times faster. */
export const sortable = (millis: number): string =>
  digits(Math.floor(millis / FIVE_DIGITS), 4) + digits(millis % FIVE_DIGITS, 5);
export const timeOf = (member: string): number => parseInt(member.slice(0, 9), 36);
export const wordOf = (member: string, nth: number): string => member.split(' ')[nth] ?? '';

/** When the first of a task's timers is due. Infinity if it has none. */
export function dueOf(task: TaskRecord): number {
  const { retry_at = Infinity, check_at = Infinity, fetch_at = Infinity, remove_at = Infinity } = task;
  // A halted root's review waits for the resume.
  let first = Math.min(retry_at, check_at, fetch_at, remove_at, dueIn(task.halt ?? task.review), dueIn(task.ended));
  for (const timers of [task.sleeps, task.receives, task.questions, task.cancellations])
    if (timers) for (const timer of timers) first = Math.min(first, dueIn(timer));
  return first;
}

const dueIn = (timer?: { due?: number }): number => timer?.due ?? Infinity;

/** How many questions and reviews of a task wait for a person. */
export const asksOf = ({ questions = [], review }: Partial<TaskRecord> = {}): number =>
  questions.length + Number(review !== undefined);

type Entry = [index: string, member: string];

/** One reason for a task to be in indexes. No two give the same index. */
interface Facet {
  /** If so, its entries have not changed. */
  same: (before: TaskRecord, after: TaskRecord) => boolean;
  entries: (tree: Records, task: TaskRecord, head: TreeRecord) => Entry[];
}

function listedIn(names: string[], { created_at, task_id }: TaskRecord): Entry[] {
  const member = `${sortable(created_at)}${digits(ordinalOf(task_id), 4)} ${task_id}`;
  return names.map((name) => [name, member]);
}

const FACETS: Facet[] = [
  {
    same: () => true,
    entries(tree, task, { tenant, owner }) {
      const names = [index.all(tenant), index.session(sessionKeyOf(task.task_id)), index.user(tenant, owner)];
      if (!task.link && tree.get(treeField.said)) {
        const { agent = '', team = agent } = must(tree, treeField.spec(task.task_id));
        names.push(index.sent(tenant, team), index.sent(tenant, team, owner));
      }
      return listedIn(names, task);
    },
  },
  {
    same: (a, b) => standingOf(a).state === standingOf(b).state,
    entries: (_, task, { tenant }) => listedIn([index.state(tenant, standingOf(task).state)], task),
  },
  {
    same: (a, b) => a.people === b.people && a.questions === b.questions && a.review === b.review,
    entries(_, task, { tenant, owner }) {
      const { people = [], questions = [], review } = task;
      const others = [...people, ...questions.map(({ to }) => to), review?.to ?? owner].filter((one) => one !== owner);
      const names = others.map((user) => index.user(tenant, user));
      if (asksOf(task) > 0) names.push(index.asking(tenant));
      return names.length > 0 ? listedIn(names, task) : [];
    },
  },
  {
    same: (a, b) => dueOf(a) === dueOf(b),
    entries: (_, task) => (dueOf(task) < Infinity ? [[index.timers, `${sortable(dueOf(task))} ${task.task_id}`]] : []),
  },
  {
    same: (a, b) => a.turn?.claim === b.turn?.claim,
    entries: (_, { turn }) => (turn?.claim ? [[index.claims, `${turn.turn_id} ${turn.claim.worker}`]] : []),
  },
  {
    same: (a, b) => a.turn?.turn_id === b.turn?.turn_id && a.turn?.queue === b.turn?.queue && a.route === b.route,
    entries: (tree, task) => (task.turn ? [[index.turns, packTurn(tree, task, task.turn)]] : []),
  },
];

/** Where a task is listed. */
export function indexEntries(tree: Records, task: TaskRecord): Map<string, string> {
  const head = must(tree, treeField.tree);
  return new Map(FACETS.flatMap(({ entries }) => entries(tree, task, head)));
}

/** The writes that, in this order, take the indexes from a task's entries before to those after. */
export function indexWrites(tree: Records, before: TaskRecord | undefined, after: TaskRecord): Write[] {
  const head = must(tree, treeField.tree);
  const writes: Write[] = [];
  for (const { same, entries } of FACETS) {
    if (before && same(before, after)) continue;
    if (before) for (const [name, member] of entries(tree, before, head)) writes.push(['remove', name, member]);
    for (const [name, member] of entries(tree, after, head)) writes.push(['add', name, member]);
  }
  return writes;
}
