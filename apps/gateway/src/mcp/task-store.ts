import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import type {
  CreateTaskParams,
  DetailedTask,
  InputResponses,
  Task,
  TaskStore,
} from '@modelcontextprotocol/server/ext/tasks';
import { REFUSAL_STATUS, Refusal } from '#contracts';
import { errorPacket, type Mesh } from '#service';
import { answerIn, inputRequestOf } from './forms.js';
import { toolResultOf, type Standing } from './standing.js';
import type { Work } from './work.js';

const POLL_INTERVAL = 1000;

export function protocolErrorOf(error: unknown, log: Mesh['log']): ProtocolError {
  const { code, message } = errorPacket(error, log);
  const isCallers = REFUSAL_STATUS[code] < 429;
  return new ProtocolError(isCallers ? ProtocolErrorCode.InvalidParams : ProtocolErrorCode.InternalError, message, {
    code,
  });
}

/** In MCP a task fails only by a fault of the protocol. A tool that fails completes, with an error as its result. */
const taskOf = ({ task, status, message }: Standing): Task => ({
  taskId: task.task_id,
  status: status === 'failed' ? 'completed' : status,
  statusMessage: message,
  createdAt: task.created_at,
  lastUpdatedAt: task.updated_at,
  // It is kept for as long as it is open, however long that is.
  ttlMs: null,
  pollIntervalMs: POLL_INTERVAL,
});

/** The mesh's own tasks, as one caller sees them. It keeps nothing, so any gateway serves any call. */
export class MeshTaskStore implements TaskStore {
  constructor(
    private readonly work: Work,
    private readonly log: Mesh['log'],
    private readonly takesForms: boolean,
  ) {}

  /** The tool has made the task, and it is on disk. */
  create({ context }: CreateTaskParams): Promise<Task> {
    return Promise.resolve(taskOf(context?.standing as Standing));
  }

  get(taskId: string): Promise<DetailedTask | undefined> {
    return this.unlessMissing(undefined, async () => {
      const standing = await this.work.look(taskId);
      const task = taskOf(standing);
      if (task.status === 'completed') return { ...task, result: toolResultOf(standing) } as DetailedTask;
      if (task.status !== 'input_required') return task as DetailedTask;
      const asked = this.takesForms ? standing.questions : [];
      const inputRequests = Object.fromEntries(asked.map((one) => [one.question_id, inputRequestOf(one)]));
      return { ...task, inputRequests } as DetailedTask;
    });
  }

  /** A response to what is not open, or no longer, is ignored. */
  update(taskId: string, responses: InputResponses): Promise<boolean> {
    return this.unlessMissing(false, async () => {
      const { questions } = await this.work.look(taskId);
      for (const question of questions.filter(({ question_id }) => question_id in responses)) {
        const answer = answerIn(responses[question.question_id], question);
        if (answer !== undefined) await this.work.answer(taskId, question.question_id, answer);
      }
      return true;
    });
  }

  cancel(taskId: string): Promise<boolean> {
    return this.unlessMissing(false, () => this.work.cancel(taskId).then(() => true));
  }

  private unlessMissing<T>(missing: T, attempt: () => Promise<T>): Promise<T> {
    return attempt().catch((error: unknown) => {
      if (error instanceof Refusal && error.code === 'not_found') return missing;
      throw protocolErrorOf(error, this.log);
    });
  }
}
