import type { Capability, Context, Step } from '#sdk';
import { Busy } from '../outside/failures.js';
import { outsideStep } from '../outside/outside-step.js';
import { PermanentError } from '../outside/permanent-error.js';
import type { Fits } from '../fields/schema.js';
import { RemoteTask, type Known, type Terms } from './remote-task.js';
import { resultOf } from './results.js';
import type { Question } from './standing.js';

// Polls start fast and slow down, so that a day's work adds some 650 entries to the journal.
const FIRST_PAUSE = 250;
const LONGEST_PAUSE = 300_000;
/** So many looks in a row may fail before the run does. */
const MAX_MISSES = 4;

type Stored = Known & {
  /** The run that an ending of the remote task counts against. */
  run: number;
  /** The step that holds it. */
  held?: string;
  polls?: number;
  misses?: number;
  pause?: number;
};

/** Each try is one remote task. A run fails for the try that it saw end, and a later run goes on to the next. */
export function handlerOf(terms: Terms, fits: Fits): Capability['run'] {
  return async (input, ctx) => {
    const task = new RemoteTask(terms, ctx);
    for (let nth = 1; ; nth++) {
      const name = `remote task ${nth}`;
      const ended = await seeThrough(task, name, input, ctx).finally(() => task.close());
      if (ended.is === 'done') {
        const payload = await resultOf(ended.artifacts, name, terms.remote, fits, ctx);
        if (fits(payload.result) || (await ctx.step(`${name}, unfit`, () => ctx.run.number)) === ctx.run.number)
          return payload;
      } else if ('why' in ended && ended.run === ctx.run.number) {
        throw new (ended.is === 'rejected' ? PermanentError : Error)(ended.why);
      }
    }
  };
}

/** The id is stored by a step of its own, as soon as the remote gives it. */
async function seeThrough(task: RemoteTask, name: string, input: unknown, ctx: Context): Promise<Stored> {
  let stored = await outsideStep(ctx, name, async (step): Promise<Stored> => {
    const known = await task.start(input, step.idempotency_key);
    if (isOpen(known)) step.hold({ id: known.id });
    return { ...known, run: ctx.run.number, held: step.name, pause: known.live ? 0 : FIRST_PAUSE };
  });
  for (let nth = 1; isOpen(stored); nth++) {
    const before = stored;
    const next = `${name}, ${before.is === 'asking' ? 'question' : 'look'} ${nth}`;
    if (before.is === 'asking') {
      const answer = await ask(before.question, next, ctx);
      stored = await outsideStep(ctx, next, async (step) => {
        const known =
          answer === REFUSED ? await task.refuse(before) : await task.answer(before, answer, step.idempotency_key);
        return noted({ ...known, pause: known.live ? 0 : FIRST_PAUSE }, before, step, ctx);
      });
    } else {
      if (before.pause) await ctx.sleep(next, `${before.pause}ms`);
      stored = await ctx.step(next, async (step) => noted(await look(task, before), before, step, ctx));
    }
  }
  return stored;
}

const isOpen = ({ is }: Known): boolean => is === 'working' || is === 'asking';

function noted(known: Known & Partial<Stored>, before: Stored, { release }: Step, ctx: Context): Stored {
  if (!isOpen(known) && before.held) release(before.held);
  // When a task fails for good, its remote task is canceled. That is no news to a person's retry.
  const isOurDoing = known.is === 'canceled' && ctx.run.cause === 'retry';
  return { ...known, held: before.held, run: isOurDoing ? before.run : ctx.run.number };
}

async function look(task: RemoteTask, { polls = 0, misses = 0, ...before }: Stored): Promise<Known & Partial<Stored>> {
  const usual = Math.min(Math.round(FIRST_PAUSE * 1.2 ** polls), LONGEST_PAUSE);
  const upToTimeout = (pause: number): number => Math.min(pause, Math.max(task.timeLeft(before), FIRST_PAUSE));
  try {
    const known = await task.look(before);
    return known.live ? { ...known, pause: 0 } : { ...known, polls: polls + 1, pause: upToTimeout(usual) };
  } catch (error) {
    if (misses === MAX_MISSES || task.timeLeft(before) <= 0) throw error;
    const pause = Math.max(usual, 1000 * 2 ** misses, error instanceof Busy ? error.millis : 0);
    return { ...before, polls, misses: misses + 1, pause: upToTimeout(pause) };
  }
}

const REFUSED = Symbol('refused');

/** A credential must not pass through an answer, which is stored. So the person only says whether to go on. */
async function ask(question: Question, name: string, ctx: Context): Promise<unknown> {
  const { text, isAuthorization, objection, schema, about, question_id } = question;
  const worded = (words: string): string => (objection ? `${words} (${objection})` : words);
  if (!isAuthorization || question_id !== undefined)
    return ctx.ask(name, { question: worded(text || 'The remote agent needs more input'), schema, about });
  const words = `The remote agent needs authorization${text && `: ${text}`}\nHas it been given, outside Handbrain?`;
  return (await ctx.ask(name, { question: worded(words), schema: { type: 'boolean' } })) === true || REFUSED;
}
