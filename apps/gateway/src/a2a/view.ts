import { Artifact, Message, TaskState, type Part, type Task, type TaskStatus } from '@a2a-js/sdk';
import { CONTEXT_CAP, type Output, type Overview } from '#contracts';
import { doubtsOf, OURS, resultArtifact } from '#contracts/a2a';
import { isObject } from '#contracts/dto';
import { Spill } from '#service';
import type { Audience } from './call.js';
import { fileArtifacts, storedFiles, urlOf } from './files.js';
import { messageOf, standingIn, statusOf } from './status.js';

/** A result that is `{ a2a: { artifacts, message, reply } }` says in A2A's own JSON what to send. */
interface Exact {
  artifacts: Artifact[];
  /** Of the final status. */
  parts?: Part[];
  isReply: boolean;
}

const hasParts = ({ parts }: { parts: Part[] }): boolean => parts.length > 0 && parts.every(({ content }) => content);

/** One that is not sound is an ordinary result, so that nothing of it is lost. */
function exactIn(output: Output): Exact | undefined {
  const { result } = output;
  if (!isObject(result) || !isObject(result.a2a) || Object.keys(result).length > 1) return undefined;
  const { artifacts: given = [], reply, message = reply } = result.a2a;
  try {
    const ours = { [OURS]: doubtsOf(output) };
    const artifacts = (given as object[]).map((one, i) =>
      Artifact.fromJSON({ artifactId: `result:${i}`, metadata: ours, ...one }),
    );
    const said = message === undefined ? [] : [Message.fromJSON(message)];
    if (![...artifacts, ...said].every(hasParts) || artifacts.length + said.length === 0) return undefined;
    return { artifacts, parts: said[0]?.parts, isReply: reply !== undefined };
  } catch {
    return undefined;
  }
}

export interface View extends Task {
  status: TaskStatus;
  /** The agent wants it sent in place of the task. */
  reply?: Message;
}

export interface Detail {
  historyLength?: number;
  /** Without them, nothing large is fetched. */
  artifacts?: boolean;
}

/** A client cannot follow a reference of ours. */
function withUrls<T extends { parts: Part[] }>(base: string, whole: T): T {
  const parts = whole.parts.map(({ content, ...part }): Part =>
    content?.$case === 'url' && content.value.startsWith('ctx-store://')
      ? { ...part, content: { $case: 'url', value: urlOf(base, content.value) } }
      : { ...part, content },
  );
  return { ...whole, parts };
}

const historyOf = (base: string, { said }: Overview, length = Infinity): Message[] =>
  said.slice(Math.max(0, said.length - length)).map((json) => withUrls(base, Message.fromJSON(json)));

export async function viewOf(audience: Audience, overview: Overview, detail: Detail = {}): Promise<View> {
  const { backend, by, base } = audience;
  const { task } = overview;
  const { historyLength, artifacts: wanted = true } = detail;
  const status = statusOf(standingIn(overview));
  // A result that is under review is not the task's yet.
  const output = status.state === TaskState.TASK_STATE_COMPLETED ? structuredClone(task.output) : null;
  if (output && wanted) await new Spill(backend.artifacts(by.tenant), task.task_id, CONTEXT_CAP).fetch(output);
  const exact = output && exactIn(output);
  const message =
    exact?.parts && withUrls(base, messageOf(task, `${task.task_id}.v${output?.version ?? 0}`, exact.parts));
  const results = exact?.artifacts.map((one) => withUrls(base, one)) ?? (output ? [resultArtifact(output)] : []);
  return {
    id: task.task_id,
    contextId: task.session_id,
    status: { ...status, message: message ?? status.message },
    artifacts: wanted ? [...results, ...(await fileArtifacts(audience, storedFiles(task)))] : [],
    history: historyOf(base, overview, historyLength),
    metadata: { [OURS]: { state: task.state } },
    reply: exact?.isReply && message ? { ...message, taskId: '' } : undefined,
  };
}
