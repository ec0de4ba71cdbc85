import type { ChildSpec, Judgement, Output } from '#contracts';
import type { Context, Draft } from '#sdk';
import type { Result } from '../history.js';
import { agent, resultOf, roundOf, step, type Effort } from './witness.js';

/** Its value is twice `n`, and the answer if it asks. */
export interface Job extends Omit<Effort, 'throws'> {
  n: number;
  steps?: number;
  /** In how many runs its last step throws. */
  failures?: number;
  /** How many versions are wrong before the right one. */
  drafts?: number;
  emits?: boolean;
  sleeps?: boolean;
  asks?: boolean;
}

const WRONG = -1;

async function solve(job: Job, ctx: Context): Promise<Result> {
  const { n, steps = 1, failures = 0, drafts = 0 } = job;
  const done: string[] = [];
  let answer = 0;
  for (let i = 1; i <= steps; i++) {
    done.push(await step(ctx, `step-${i}`, { ...job, throws: i === steps && ctx.run.number <= failures }));
    if (job.emits) await ctx.emit(`run ${ctx.run.number}`);
    if (i === 1 && job.sleeps) await ctx.sleep('nap', '300ms');
    if (i === 1 && job.asks) answer = Number(await ctx.ask('more', { question: 'How much more?' }));
  }
  return resultOf(ctx, roundOf(ctx) < drafts ? WRONG : 2 * n + answer, done);
}

/** Sends a child back until it is right, unless a reviewer has done so. */
async function valueOf(delegation: Promise<Draft<Result, 'submitted' | 'accepted'>>): Promise<number> {
  let draft = await delegation;
  while (draft.output?.result.value === WRONG) draft = await draft.rework(String(draft.output.version));
  if (!draft.output) throw Object.assign(new Error(draft.reason.message), { retryable: false });
  if (draft.state === 'submitted') await draft.accept();
  return draft.output.result.value;
}

/** Its value is the sum of its parts'. */
async function lead(parts: ChildSpec[], ctx: Context): Promise<Result> {
  const values = await Promise.all(parts.map((part, i) => valueOf(ctx.delegate(`part-${i}`, part))));
  const sum = values.reduce((a, b) => a + b, 0);
  return resultOf(ctx, sum, [await step(ctx, 'join')]);
}

/** Has its peer double each digit. Its value reads the replies as one number, so it shows their order. */
async function dictate(digits: number[], ctx: Context): Promise<Result> {
  const peer = ctx.delegate<Result>('peer', { agent: 'ben', input: digits.length });
  let heard = 0;
  for (const [i, digit] of digits.entries()) await ctx.send(`digit-${i}`, 'ben', digit);
  for (const i of digits.keys()) heard = heard * 10 + (await ctx.receive<number>(`reply-${i}`)).data;
  return resultOf(ctx, heard + (await valueOf(peer)), [await step(ctx, 'join')]);
}

async function reply(count: number, ctx: Context): Promise<Result> {
  const done: string[] = [];
  for (let i = 0; i < count; i++) {
    const { data } = await ctx.receive<number>(`digit-${i}`);
    done.push(await step(ctx, `double-${i}`));
    await ctx.send(`reply-${i}`, 'parent', 2 * data);
  }
  return resultOf(ctx, 0, done);
}

async function review({ output }: { output: Output<Result> }, ctx: Context): Promise<Judgement> {
  await step(ctx, 'read');
  return output.result.value === WRONG
    ? { decision: 'rework', reason: String(output.version) }
    : { decision: 'accept' };
}

export default [
  agent('solver', solve),
  agent('lead', lead),
  agent('chief', lead),
  agent('ada', dictate),
  agent('ben', reply),
  agent('checker', review, 'review'),
];
