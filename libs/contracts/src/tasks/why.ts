import { INBOX_KINDS, type InboxItem } from './inbox.js';
import type { TermName } from '../access/permissions.js';
import type { Reason, TaskState } from './task.js';

/** In the order that they are listed: what nothing but a person will move comes first. */
export const CAUSE_CODES = [
  /** A fault of the mesh: a task is open, and nothing is known that would move it. */
  'unexplained',
  'halt',
  ...INBOX_KINDS.filter((kind) => kind !== 'halt'),
  'agent_offline',
  'agent_maintenance',
  'version_withdrawn',
  'suspended',
  'message',
  'rate',
  'line',
  'retry',
  'sleep',
  'criteria',
  'agent_review',
  'offer',
  'running',
  'slots',
  'max_parallel',
  'parent_input',
  'parent_review',
  'stale',
  'depends_on',
  'settled',
] as const;
export type CauseCode = (typeof CAUSE_CODES)[number];

/** The words that follow `handbrain`. One in capitals is for the person to fill in. */
export type CommandWords = string[];

/** Stands for `count` that are alike. */
interface Example {
  task_id: string;
  /** What its parent calls it. */
  name: string | null;
  message: string;
  count: number;
}

/** Something that is waited for. Of those that are alike, it is the oldest. */
export interface Cause extends Example {
  code: CauseCode;
  /** An agent, or `user:NAME`. */
  on: string | null;
  since: string;
  /** When it ends by itself. */
  until: string | null;
  /** With the code `line`: the root whose tree has the line, if that is known. */
  ahead?: string;
  /** Each would move it. */
  commands: CommandWords[];
}

/** An offer that an agent did not take, a task that nobody took, or a `ctx` call that broke a rule. */
export interface Refused extends Example {
  what: 'offer' | 'task' | 'call';
  code: string;
  /** The agent. Null for the rules. */
  by: string | null;
  /** With the code `not_permitted`: the term of the intersection that refused. */
  term?: TermName;
}

export interface Why {
  task_id: string;
  state: TaskState;
  since: string;
  causes: [Cause, ...Cause[]];
  /** How many groups did not fit in each list. */
  more_causes: number;
  refusals: Refused[];
  more_refusals: number;
}

const TIME_TO_TYPE = 600_000;
const UNITS = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000 });

/** Twice the limit, or what was wanted if that is more. A deadline has run on during the halt. */
function raised({ code, limit = 0, actual = 0 }: Reason, waited: number): string {
  const amount = Math.max(2 * limit, actual) + (code === 'deadline' ? waited + TIME_TO_TYPE : 0);
  if (code !== 'budget' && code !== 'deadline') return String(amount || 1);
  const [unit, size] = UNITS.find(([, size]) => amount >= 2 * size) ?? ['s', 1000];
  return `${Math.ceil(amount / size)}${unit}`;
}

type Settling = Pick<InboxItem, 'kind' | 'task_id'> & Partial<InboxItem>;

/** Each of them settles the item. */
export function commandsFor(item: Settling, now: number): CommandWords[] {
  const { kind, task_id, question_id = task_id, version, reason, created_at } = item;
  const waited = created_at === undefined ? 0 : now - Date.parse(created_at);
  switch (kind) {
    case 'question':
      return [['answer', question_id, 'ANSWER']];
    case 'approval':
    case 'permission':
      return ['yes', 'no'].map((word) => ['answer', question_id, word]);
    case 'review':
    case 'sign_off':
      return [
        ['accept', task_id, '--version', String(version)],
        ['rework', task_id, 'REASON', '--version', String(version)],
      ];
    case 'halt':
      return [
        [
          'resume',
          task_id,
          ...(reason && reason.code !== 'quota'
            ? [`--${reason.code.replaceAll('_', '-')}`, raised(reason, waited)]
            : []),
        ],
        ['cancel', task_id],
      ];
    case 'failure':
      return [['retry', task_id]];
  }
}
