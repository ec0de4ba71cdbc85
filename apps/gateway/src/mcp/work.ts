import type { FastifyReply } from 'fastify';
import { assertFits, CONTEXT_CAP, isSettled, MAX_SPILLED_BYTES, Refusal } from '#contracts';
import type { Bearer, InboxItem, Move, Task } from '#contracts';
import { check, RootSpecDto } from '#contracts/dto';
import { Spill, type Mesh } from '#service';
import type { Trail } from '../audit-trail/index.js';
import type { Backend } from '../backend.js';
import type { GatewaySettings } from '../settings.js';
import type { Tasks } from '../tasks/tasks.js';
import { standingOf, type Standing } from './standing.js';

const MAX_ITEMS = 100;

/** One request, and what serves it. */
export interface Exchange {
  by: Bearer;
  reply: FastifyReply;
  log: Mesh['log'];
  backend: Backend;
  tasks: Tasks;
  trail: Trail;
  settings: GatewaySettings;
}

/** The caller's tasks, for the tools and the tasks extension alike. */
export class Work {
  constructor(private readonly exchange: Exchange) {}

  async start(given: object, key: string, millis: number): Promise<Standing> {
    const { by, tasks, reply } = this.exchange;
    await this.assertWriter('task.create');
    assertFits(given, 'The task', MAX_SPILLED_BYTES);
    return this.standing(await tasks.submit(by, check(RootSpecDto, given, 'The task'), key, { millis, reply }));
  }

  async look(taskId: string, millis = 0): Promise<Standing> {
    return this.standing(await this.get(taskId, millis));
  }

  /** A task that is over stays as it is. */
  async cancel(taskId: string): Promise<void> {
    await this.assertWriter('task.cancel');
    if (isSettled((await this.get(taskId)).state)) return;
    await this.move(taskId, { type: 'cancel' }).catch((error: unknown) => {
      if (!(error instanceof Refusal && error.code === 'forbidden_move')) throw error;
    });
  }

  /** The same answer to the same question may be sent again. */
  async answer(taskId: string, question_id: string, answer: unknown): Promise<void> {
    await this.assertWriter('task.answer');
    assertFits(answer, 'The answer');
    await this.move(taskId, { type: 'answer', question_id, answer }, question_id);
  }

  private get(task_id: string, millis = 0): Promise<Task> {
    const { by, tasks, reply } = this.exchange;
    return tasks.get({ by, task_id }, { millis, reply });
  }

  private move(taskId: string, move: Move, key?: string): Promise<Task> {
    return this.exchange.tasks.move(this.exchange.by, taskId, move, key);
  }

  private async standing(task: Task): Promise<Standing> {
    const { by, backend } = this.exchange;
    if (!isSettled(task.state)) return standingOf(task, await this.waitingIn(task), by);
    if (!task.output?.spilled) return standingOf(task, [], by);
    // Others who waited for the task hold the same object.
    const output = structuredClone(task.output);
    await new Spill(backend.artifacts(by.tenant), task.task_id, CONTEXT_CAP).fetch(output);
    return standingOf({ ...task, output }, [], by);
  }

  /** What waits for a person in a task or, if it is a root, in its tree. */
  private async waitingIn({ task_id, root_id }: Task): Promise<InboxItem[]> {
    const { by, backend } = this.exchange;
    if (!(await backend.snapshot({ by, task_id })).needs_person) return [];
    const { items } = await backend.state('inbox', { by, filter: { root_id }, limit: MAX_ITEMS });
    return items.filter((item) => task_id === root_id || item.task_id === task_id);
  }

  private assertWriter(action: string): Promise<void> {
    return this.exchange.trail.assertWriter(this.exchange.by, action);
  }
}
