import type { JsonSchema } from '../directory/directory.js';
import { rootOf } from './ids.js';
import { must, treeField, type Records } from '../stored/record-fields.js';
import type { Addressed, TaskRecord } from '../stored/records.js';
import type { Question, Reason } from './task.js';
import { isoTime, questionView } from './views.js';

/** An `approval` is a question whose schema is a boolean. A `failure` is a root that failed or was rejected. */
export const INBOX_KINDS = ['question', 'approval', 'permission', 'review', 'halt', 'sign_off', 'failure'] as const;
export type InboxKind = (typeof INBOX_KINDS)[number];

export const REVIEW_DEFAULTS = ['accept', 'rework', 'cancel'] as const;

interface Addressing {
  /** A user. The default is the owner of the tree. */
  to?: string;
  /** A duration. */
  expires_in?: string;
}

/** Who gets each kind of item, and what happens if they do nothing. */
export interface InboxRules {
  /** Without a default, `ask` throws on expiry. */
  question?: Addressing;
  approval?: Addressing & { default?: boolean };
  /** On expiry `authorize` throws. */
  permission?: Addressing;
  /** The default `default` is `cancel`. */
  review?: Addressing & { default?: (typeof REVIEW_DEFAULTS)[number] };
  /** On expiry the tree is canceled. */
  halt?: Addressing;
  /** On expiry the root is archived. */
  sign_off?: Addressing;
  failure?: Pick<Addressing, 'to'>;
}

/** Something that waits for a person. It follows from its task, and goes when the task moves on. */
export interface InboxItem {
  item_id: string;
  kind: InboxKind;
  task_id: string;
  root_id: string;
  session_id: string;
  /** Only this user or an administrator can act on it. */
  to: string;
  message: string;
  created_at: string;
  expires_at: string | null;
  /** The answer that is given, or the move that is made, on expiry. */
  default?: unknown;
  /** Of a question, an approval or a request for a permission. */
  question_id?: string;
  question?: string;
  schema?: JsonSchema;
  about?: unknown;
  permission?: string;
  /** Of a review or a sign-off: the version of the result. */
  version?: number;
  /** Of a halt or a failure. */
  reason?: Reason;
}

export interface InboxFilter {
  kind?: InboxKind;
  to?: string;
  root_id?: string;
}

export const kindOfQuestion = ({ schema, permission }: Pick<Question, 'schema' | 'permission'>): InboxKind =>
  permission !== undefined ? 'permission' : schema?.type === 'boolean' ? 'approval' : 'question';

/** Needs only the task's record and its tree's. */
export function inboxItems(records: Records, task: TaskRecord): InboxItem[] {
  const { task_id, version, questions = [], review, halt, ended, reason } = task;
  const { session_id } = must(records, treeField.tree);
  type Details = Partial<InboxItem> & Pick<InboxItem, 'kind' | 'message'>;
  const item = (item_id: string, { to, at, due, default: fallback }: Addressed, details: Details): InboxItem => ({
    item_id,
    task_id,
    root_id: rootOf(task_id),
    session_id,
    to,
    created_at: isoTime(at),
    expires_at: due === undefined ? null : isoTime(due),
    default: due === undefined ? undefined : fallback,
    ...details,
  });
  const items = questions.map((open) =>
    item(open.question_id, open, { kind: kindOfQuestion(open), message: open.question, ...questionView(open) }),
  );
  if (review) items.push(item(`${task_id}.v${version}`, review, { kind: 'review', message: review.message, version }));
  if (halt)
    items.push(item(`${task_id}.halt`, halt, { kind: 'halt', message: halt.reason.message, reason: halt.reason }));
  if (ended && reason)
    items.push(item(`${task_id}.failure`, ended, { kind: 'failure', message: reason.message, reason }));
  else if (ended) {
    const message = `Version ${version} of the result waits for sign-off`;
    items.push(item(`${task_id}.v${version}`, ended, { kind: 'sign_off', message, version }));
  }
  return items;
}
