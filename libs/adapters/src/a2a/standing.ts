import { hash } from 'node:crypto';
import { Artifact, Role, TaskState, type Message, type Task, type TaskStatus } from '@a2a-js/sdk';
import { MAX_REASON_LENGTH, quoted, withoutSecrets } from '#contracts';
import { artifactOf, contentOf, oursIn } from '#contracts/a2a';
import { isObject } from '#contracts/dto';
import type { Remote } from './remote.js';

const MAX_ID_LENGTH = 512;

export interface Question {
  text: string;
  isAuthorization: boolean;
  /** Why the remote did not take the last answer. */
  objection?: string;
  /** These three come from another Handbrain. */
  question_id?: string;
  schema?: Record<string, unknown>;
  about?: unknown;
}

/** How a remote task stands, as a step stores it. */
export type Standing =
  | { is: 'working' }
  | { is: 'asking'; question: Question }
  | { is: 'done'; /** In the form of the wire. */ artifacts: unknown[] }
  | { is: 'failed' | 'canceled' | 'rejected'; why: string };

const ENDINGS = {
  [TaskState.TASK_STATE_FAILED]: ['failed', 'failed'],
  [TaskState.TASK_STATE_CANCELED]: ['canceled', 'canceled the task'],
  [TaskState.TASK_STATE_REJECTED]: ['rejected', 'rejected the task'],
} as const;

export const isAtWork = (status?: TaskStatus): boolean =>
  status?.state === TaskState.TASK_STATE_SUBMITTED || status?.state === TaskState.TASK_STATE_WORKING;

/** Tells one status from the next. */
export const keyOf = ({ state, message, timestamp }: Partial<TaskStatus> = {}): string =>
  hash('sha256', JSON.stringify([state, message ? [message.messageId, message.parts] : timestamp])).slice(0, 16);

export function wordsIn(message?: Pick<Message, 'parts'>): string {
  const { text, data } = contentOf(message?.parts ?? []);
  const words = [...(text === undefined ? [] : [text]), ...data.map((one) => JSON.stringify(one))].join('\n');
  return withoutSecrets(words).slice(0, MAX_REASON_LENGTH - 500);
}

export function checkedId(id: unknown, remote: Remote): string {
  if (typeof id === 'string' && id !== '' && id.length <= MAX_ID_LENGTH) return id;
  throw remote.malformed(`its task has the id ${quoted(id)}`);
}

const asArtifact = ({ parts }: Message): Artifact => artifactOf('reply', '', parts);

export function repliedWith(message: Message, remote: Remote): Standing {
  if (!message.parts.some(({ content }) => content)) throw remote.malformed('its message is empty');
  return { is: 'done', artifacts: [Artifact.toJSON(asArtifact(message))] };
}

export function standingOf({ status, artifacts, history }: Task, remote: Remote): Standing {
  if (isAtWork(status)) return { is: 'working' };
  const words = wordsIn(status?.message);
  switch (status?.state) {
    case TaskState.TASK_STATE_INPUT_REQUIRED:
    case TaskState.TASK_STATE_AUTH_REQUIRED: {
      const isAuthorization = status.state === TaskState.TASK_STATE_AUTH_REQUIRED;
      const { question_id, schema, about } = oursIn(status.message?.metadata);
      const question = { text: words.trim(), isAuthorization, about };
      const ours = { ...(typeof question_id === 'string' && { question_id }), ...(isObject(schema) && { schema }) };
      return { is: 'asking', question: { ...question, ...ours } };
    }
    case TaskState.TASK_STATE_COMPLETED: {
      // Many agents give their answer as a last message, with no artifact or only files.
      const last = status.message ?? history.slice(-1).find(({ role }) => role === Role.ROLE_AGENT);
      const all = last && !artifacts.some(wordsIn) ? [...artifacts, asArtifact(last)] : artifacts;
      return { is: 'done', artifacts: all.map((one) => Artifact.toJSON(one)) };
    }
    case TaskState.TASK_STATE_FAILED:
    case TaskState.TASK_STATE_CANCELED:
    case TaskState.TASK_STATE_REJECTED: {
      const [is, did] = ENDINGS[status.state];
      return { is, why: `${remote.name} ${did}: ${words || 'it gave no reason'}` };
    }
    default:
      throw remote.malformed('its task is in no state that A2A has');
  }
}
