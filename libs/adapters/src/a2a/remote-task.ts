import { hash } from 'node:crypto';
import { Part, type AgentCard, type Task, type TaskStatus } from '@a2a-js/sdk';
import { jsonBytes, parseDuration, sessionKeyOf, withoutSecrets } from '#contracts';
import { isObject } from '#contracts/dto';
import type { Context } from '#sdk';
import { tooLong, within } from '../outside/timeout.js';
import { Line, type Heard, type Outgoing, type Way } from './line.js';
import { answerOf, requestOf } from './messages.js';
import type { Remote } from './remote.js';
import {
  checkedId,
  isAtWork,
  keyOf,
  repliedWith,
  standingOf,
  wordsIn,
  type Question,
  type Standing,
} from './standing.js';

/** Unless a team chooses, a stream is followed for so long. Longer work is polled for, and frees its worker. */
const SHORT_WORK = 60_000;
/** After so long on one stream the task is asked for, in case the stream has gone deaf. */
const LONGEST_LISTEN = 300_000;

export interface Terms {
  remote: Remote;
  timeout: string;
  skill?: string;
}

/** All that is known of a remote task. Each step stores it, so that any worker can go on from there. */
export type Known = Standing & {
  id: string;
  context_id: string;
  /** When it was last sent a message. */
  sent_at: number;
  /** The key of the status that was last passed on as progress. */
  told?: string;
  /** The key of the question that was answered, which a remote may go on showing for a while. */
  answered?: string;
  /** A stream is to be followed, with no pause before it. */
  live?: boolean;
};

/** What a run can do with its remote task. Each act is the body of one step. */
export class RemoteTask {
  private readonly line: Line;

  constructor(
    private readonly terms: Terms,
    private readonly ctx: Context,
  ) {
    this.line = new Line(terms.remote, ctx.signal);
  }

  async start(input: unknown, key: string): Promise<Known> {
    const { terms, ctx } = this;
    const { card } = await within(terms.timeout, terms.remote.name, ctx.signal, (signal) =>
      terms.remote.connect(signal),
    );
    const message = { messageId: uuidOf(key), ...(await requestOf(card, input, ctx, terms.skill)) };
    // A conversation and a task's rework each stay in one context. Delegated tasks share none.
    const { parent_id, task_id, owner } = ctx.task;
    const contextId = uuidOf([parent_id === null ? sessionKeyOf(task_id) : task_id, owner, terms.remote.endpoint.url]);
    return this.send({ ...message, contextId }, card).catch((error: unknown) => {
      // A server may insist on making its own contexts.
      if (isInvalid(error)) return this.send(message, card);
      throw error;
    });
  }

  /** Sends nothing if the remote has gone on meanwhile, or has had the answer from a worker that then died. */
  async answer(known: Known & { question: Question }, answer: unknown, key: string): Promise<Known> {
    const { remote } = this.terms;
    const task = await remote.get(known.id, this.ctx.signal);
    const now = await this.read({ ...known, sent_at: Date.now(), answered: undefined }, task);
    const { text, question_id } = known.question;
    if (now.is !== 'asking' || now.question.text !== text || now.question.question_id !== question_id) return now;
    const { card } = await remote.connect(this.ctx.signal);
    const content = await answerOf(card, answer, this.ctx, question_id);
    const message = { messageId: uuidOf(key), taskId: known.id, contextId: known.context_id, ...content };
    return this.send(message, card, keyOf(task?.status)).catch((error: unknown) => {
      if (!isInvalid(error)) throw error;
      return { ...now, question: { ...now.question, objection: withoutSecrets(error.message).slice(0, 300) } };
    });
  }

  async refuse(known: Known): Promise<Known> {
    await this.terms.remote.cancel(known.id, this.ctx.signal);
    return { ...known, is: 'rejected', why: `${this.terms.remote.name} needs authorization, which was not given` };
  }

  /** Follows its stream, if that is the way, and then asks how it stands. */
  async look(before: Known): Promise<Known> {
    const { remote, timeout } = this.terms;
    const { signal } = this.ctx;
    const known = { ...before, live: false };
    const { card } = await remote.connect(signal);
    const end = Date.now() + this.timeToListen(known, card);
    if (end > Date.now()) {
      for await (const heard of this.line.listen(known.id, end - Date.now())) {
        if (heard.$case === 'message') return { ...known, ...repliedWith(heard.value, remote) };
        if (await this.hear(known, heard)) break;
      }
      known.live = Date.now() >= end - 10;
    }
    this.line.close();
    const now = await this.read(known, await remote.get(known.id, signal));
    if (now.is !== 'working' || this.timeLeft(now) > 0) return now;
    const late = tooLong(remote.name, timeout);
    // No new task is started while this one may still be at work.
    await remote.cancel(now.id, signal).catch(() => Promise.reject(late));
    return { ...now, is: 'failed', why: late.message };
  }

  timeLeft({ sent_at }: Known): number {
    return sent_at + parseDuration(this.terms.timeout) - Date.now();
  }

  close(): void {
    this.line.close();
  }

  private wayWith(card: AgentCard): Way {
    const chosen = this.ctx.task.transport?.collaboration;
    if (chosen === 'S1') return 'blocking';
    return chosen !== 'S3' && card.capabilities?.streaming ? 'streaming' : 'polling';
  }

  private timeToListen(known: Known, card: AgentCard): number {
    if (this.wayWith(card) !== 'streaming') return 0;
    const most = this.ctx.task.transport?.collaboration ? LONGEST_LISTEN : known.sent_at + SHORT_WORK - Date.now();
    return Math.min(most, this.timeLeft(known));
  }

  private async send(message: Outgoing, card: AgentCard, answered?: string): Promise<Known> {
    const { remote, timeout } = this.terms;
    const chosen = this.wayWith(card);
    const way = chosen === 'streaming' && isLarge(message) ? 'polling' : chosen;
    const sent_at = Date.now();
    const heard = await this.line.send(message, way, timeout);
    const { value } = heard;
    const started = { is: 'working', id: '', context_id: value.contextId, sent_at, live: way === 'streaming' } as const;
    if (heard.$case === 'message') return { ...started, ...repliedWith(heard.value, remote) };
    const id = checkedId('taskId' in value ? value.taskId : value.id, remote);
    const known: Known = { ...started, id, answered: way === 'blocking' ? undefined : answered };
    if (heard.$case === 'task') return this.read(known, heard.value);
    if (await this.hear(known, heard)) this.line.close();
    return known;
  }

  /** Passes progress on, and says whether the task has ended or asks something. */
  private async hear(known: Known, heard: Exclude<Heard, { $case: 'message' }>): Promise<boolean> {
    if (heard.$case === 'artifactUpdate') {
      const { artifact, append, lastChunk } = heard.value;
      if (append || !lastChunk) await this.emit(artifact?.parts.filter(({ content }) => content?.$case === 'text'));
      return false;
    }
    if (heard.$case === 'statusUpdate') known.answered = undefined;
    return !(await this.goesOn(known, heard.value.status));
  }

  private async read(before: Known, task?: Task): Promise<Known> {
    const { id, context_id, sent_at, told, answered, live } = before;
    const known: Known = { is: 'working', id, context_id, sent_at, told, answered, live };
    const { remote } = this.terms;
    if (!task) return { ...known, is: 'failed', why: `${remote.name} no longer knows the task that it was given` };
    return (await this.goesOn(known, task.status)) ? known : { ...known, ...standingOf(task, remote) };
  }

  private async goesOn(known: Known, status?: TaskStatus): Promise<boolean> {
    const key = keyOf(status);
    if (!isAtWork(status)) return key === known.answered;
    if (key !== known.told) await this.emit(status?.message?.parts);
    Object.assign(known, { told: key, answered: undefined });
    return true;
  }

  private async emit(parts: Outgoing['parts'] = []): Promise<void> {
    const text = wordsIn({ parts });
    if (text !== '') await this.ctx.emit(text);
  }
}

/** A stream's first event may repeat the message, and the SDK takes no event of more than 4 MiB. */
const isLarge = ({ parts }: Outgoing): boolean => jsonBytes(parts.map((one) => Part.toJSON(one))) > 2 << 20;

const isInvalid = (error: unknown): error is Error => isObject(error) && error.code === 'INVALID_PARAMS';

/** Some servers take no other kind of id. */
function uuidOf(value: unknown): string {
  const hex = hash('sha256', JSON.stringify(value));
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');
}
