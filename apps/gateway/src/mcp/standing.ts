import type { CallToolResult } from '@modelcontextprotocol/server';
import { isSettled, questionView } from '#contracts';
import type { Bearer, InboxItem, JsonSchema, Question, Task } from '#contracts';

const STATUSES = ['working', 'input_required', 'completed', 'failed', 'cancelled'] as const;

/** How a task stands for one caller. */
export interface Standing {
  task: Task;
  status: (typeof STATUSES)[number];
  /** Those that the caller can answer. */
  questions: Question[];
  /** Why it has no result. */
  message?: string;
}

const isQuestion = (item: InboxItem): item is InboxItem & Question => item.question_id !== undefined;

export function standingOf(task: Task, waiting: InboxItem[], by: Bearer): Standing {
  const { state, reason } = task;
  const message = `The task is ${state}${reason ? ` (${reason.code}): ${reason.message}` : ''}`;
  if (state === 'canceled') return { task, status: 'cancelled', questions: [], message };
  if (state === 'failed' || state === 'rejected') return { task, status: 'failed', questions: [], message };
  if (isSettled(state)) return { task, status: 'completed', questions: [] };

  const isOwn = ({ to }: InboxItem): boolean => by.role === 'admin' || (by.role === 'user' && to === by.user);
  const questions = waiting.filter(isQuestion).filter(isOwn).map(questionView);
  const [[asked], [other]] = [questions, waiting];
  if (asked) return { task, status: 'input_required', questions, message: `The task asks: ${asked.question}` };
  const waits = other && `The task waits in the inbox of ${JSON.stringify(other.to)} (${other.kind}): ${other.message}`;
  return { task, status: 'working', questions, message: waits ?? message };
}

/**
 * The structured content of every tool, around the schema of its `result`. No field is required, as clients also hold
 * a refusal to it.
 */
export const outputSchemaOf = (result: JsonSchema = {}): JsonSchema => ({
  type: 'object',
  properties: {
    task_id: { type: 'string', description: 'The handle for get_task, answer_task and cancel_task.' },
    status: { type: 'string', enum: STATUSES },
    result: { description: 'Once it is completed.', ...result },
    message: { type: 'string', description: 'Why there is no result.' },
    questions: { type: 'array', items: { type: 'object' }, description: 'What answer_task can answer.' },
  },
});

const unlessEmpty = <T>(list: T[] = []): T[] | undefined => (list.length > 0 ? list : undefined);

const texts = (...all: string[]): CallToolResult['content'] => all.map((text) => ({ type: 'text', text }));

const NEXT: Partial<Record<Standing['status'], string>> = {
  working: 'It is not finished. Call get_task with this task_id for its result, and do not start it again.',
  input_required:
    "Put the question to the user, and call answer_task with this task_id, the question's id and the answer.",
};

/** The text is the result or why there is none, and then all the rest, so that no doubt goes unseen. */
export function toolResultOf({ task, status, questions, message }: Standing): CallToolResult {
  const output = status === 'completed' ? task.output : null;
  const rest = {
    task_id: task.task_id,
    status,
    code: status === 'completed' ? undefined : task.reason?.code,
    questions: unlessEmpty(questions),
    confidence: output?.confidence ?? undefined,
    key_reasoning: unlessEmpty(output?.key_reasoning),
    sources: unlessEmpty(output?.sources),
    open_questions: unlessEmpty(output?.open_questions),
    artifacts: unlessEmpty(task.artifacts),
  };
  const result = output?.result;
  const said = typeof result === 'string' ? result : JSON.stringify(result ?? null);
  const first = message === undefined ? said : [message, NEXT[status] ?? []].flat().join('\n');
  return {
    content: texts(first, JSON.stringify(rest)),
    structuredContent: { ...rest, result, message },
    isError: status === 'failed' || status === 'cancelled',
  };
}

export const toolErrorOf = (code: string, message: string): CallToolResult => ({
  content: texts(`${message} (${code})`),
  structuredContent: { code, message },
  isError: true,
});
