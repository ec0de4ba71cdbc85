import { setTimeout as delay } from 'node:timers/promises';
import { isSettled, type SessionEvent, type Task } from '#contracts';
import type { Move, Reading, Result, Submission } from '../history.js';
import type { Caller, World } from './caller.js';
import { ANSWER, type Order } from './scenarios.js';

/** So many that no run of faults uses them up. */
const RETRIES = 20;

export interface Manner {
  ref: string;
  user: string;
  session_id?: string;
  /** It follows the events. Otherwise it asks and waits. */
  streams: boolean;
}

export function newReading({ history }: World, session_id: string, live: boolean): Reading {
  const reading = { session_id, live, resumed: 0, events: [] };
  history.readings.push(reading);
  return reading;
}

/** Sees one root through, and writes down all that it sends and is told. */
export class Client {
  private readonly moving: Promise<void>[] = [];
  private hasRaised = false;

  constructor(
    private readonly world: World,
    private readonly caller: Caller,
    private readonly order: Order,
    private readonly manner: Manner,
  ) {}

  /** Gives the settled root, or nothing if it was refused. */
  async run(): Promise<Task | undefined> {
    const created = await this.submit();
    if (!created) return undefined;
    const { task_id } = created;
    const { cancelAfter } = this.order;
    const due = typeof cancelAfter === 'number' ? delay(cancelAfter) : cancelAfter;
    if (due) this.meanwhile(due.then(() => this.move(task_id, 'cancel')));
    const settled = await (this.manner.streams ? this.follow(created) : this.poll(created));
    this.tell(settled);
    await Promise.all(this.moving);
    return settled;
  }

  private async submit(): Promise<Task | undefined> {
    const { spec, expected, halts = [] } = this.order;
    const { ref, user, session_id, streams } = this.manner;
    const limits = { max_retries: RETRIES, ...spec.stop_conditions };
    const submission: Submission = { ref, user, limits, expected, halts };
    this.world.history.submissions.push(submission);
    const sign_off = streams ? 'auto' : 'manual';
    const body = { ...spec, goal: ref, session_id, sign_off, stop_conditions: limits };
    const refusals = this.order.user ? [429] : [];
    const task = await this.caller.call<Task>('POST', '/v1/tasks', { body, key: ref, refusals });
    Object.assign(submission, task ? { task_id: task.task_id, acknowledged: Date.now() } : { refused: true });
    return task;
  }

  private async poll(created: Task): Promise<Task> {
    const { patience } = this.world;
    let task = created;
    while (!isSettled(task.state)) {
      if (task.state === 'halted') await this.onHalt(task.task_id, task.reason?.code);
      else if (task.questions[0]) await this.answer(task.task_id, task.questions[0].question_id);
      task = await this.caller.get(`/v1/tasks/${task.task_id}?wait=${patience}ms`, patience);
    }
    return task;
  }

  private async follow(created: Task): Promise<Task> {
    const { task_id, session_id } = created;
    let task = created;
    const hear = (event: SessionEvent): boolean => {
      if (event.type === 'task.halted') this.meanwhile(this.onHalt(task_id, event.reason?.code));
      if (event.type === 'question.asked') this.meanwhile(this.answer(task_id, event.question_id));
      if (event.type !== 'gap' && event.task) task = event.task;
      return task !== created;
    };
    await this.caller.follow(`/v1/tasks/${task_id}/events`, newReading(this.world, session_id, true), hear);
    return task;
  }

  private answer(task_id: string, question_id: string): Promise<void> {
    return this.move(task_id, 'answer', { question_id, answer: ANSWER });
  }

  private onHalt(task_id: string, condition = ''): Promise<void> {
    const { raise = {} } = this.order;
    if (this.hasRaised || !(condition in raise)) return this.move(task_id, 'cancel');
    this.hasRaised = true;
    return this.move(task_id, 'resume', { stop_conditions: raise });
  }

  private async move(task_id: string, move: Move['move'], body: object = {}): Promise<void> {
    const made: Move = { task_id, move, sent: Date.now(), limits: move === 'resume' ? this.order.raise : undefined };
    this.world.history.moves.push(made);
    // Only a cancel can come too late.
    const refusals = move === 'cancel' ? [409] : [];
    const task = await this.caller.call<Task>('POST', `/v1/tasks/${task_id}/${move}`, { body, key: move, refusals });
    if (!task) return;
    made.confirmed = Date.now();
    if (isSettled(task.state)) this.tell(task);
  }

  private meanwhile(moving: Promise<void>): void {
    // It fails only when all clients give up.
    this.moving.push(moving.catch(() => undefined));
  }

  private tell({ task_id, state, output }: Task): void {
    this.world.history.told.push({ task_id, at: Date.now(), state, result: (output?.result ?? null) as Result | null });
  }
}
