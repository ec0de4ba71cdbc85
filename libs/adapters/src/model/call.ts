import type { LanguageModelV3CallOptions, LanguageModelV3FinishReason } from '@ai-sdk/provider';
import { parseDuration, withoutSecrets } from '#contracts';
import type { Context, Step } from '#sdk';
import { inSpan, news, note, spans } from '#telemetry/tracing';
import { PermanentError } from '../outside/permanent-error.js';
import { within } from '../outside/timeout.js';
import { faultOf } from './faults.js';
import type { Limits } from './fields.js';
import { digest } from './names.js';
import { Pieces } from './pieces.js';
import { costOf, mostCost } from './price.js';
import type { Model } from './provider.js';
import { stream, type Reply } from './stream.js';

type Request = Pick<LanguageModelV3CallOptions, 'prompt' | 'tools'>;

/** A provider that is busy is an answer and not an error, or a retry would ask again what has since been answered. */
type Outcome = { reply: Reply; usage: { input?: number; output?: number } } | { wait: number; cause: string };

const LONGEST_BACKOFF = 60_000;

/** Gets the model's reply. Each try is a step whose name holds all of the request, so it answers no other. */
export async function call(ctx: Context, model: Model, limits: Limits, request: Request): Promise<Reply> {
  const id = `model ${digest([model.name, request])}`;
  const cost = model.price && mostCost(model.price, request, limits.max_output_tokens);

  async function ask(pieces: Pieces): ReturnType<typeof stream> {
    const answer = await within(limits.timeout, 'it', ctx.signal, (abortSignal) => {
      const whole = { ...request, maxOutputTokens: limits.max_output_tokens, abortSignal };
      return stream(model, whole, limits.max_silence, (token) => pieces.add(token));
    });
    note(() => news.tokens(answer.usage.inputTokens.total, answer.usage.outputTokens.total));
    return answer;
  }

  async function attempt({ settle }: Step, nth: number, waited: number): Promise<Outcome> {
    const pieces = new Pieces(ctx.emit);
    try {
      const { reply, usage, finishReason } = await inSpan(
        () => spans.model(model.provider, model.name, limits.max_output_tokens),
        () => ask(pieces),
      );
      const actual = model.price && costOf(model.price, usage);
      if (actual !== undefined) settle(actual);
      assertWhole(reply, finishReason, limits);
      return { reply, usage: { input: usage.inputTokens.total, output: usage.outputTokens.total } };
    } catch (error) {
      ctx.signal.throwIfAborted();
      const { cause: whole, remedy, after = 0, free } = faultOf(error);
      const cause = withoutSecrets(whole).slice(0, 500);
      if (free) settle(0);
      const failed = `The call of the model "${model.name}" failed: ${cause}`;
      if (remedy !== 'wait') throw remedy === 'fail' ? new PermanentError(failed) : new Error(failed);
      // Scattered, so that tasks that were refused together do not come back together.
      const wait = Math.ceil(Math.max(after, Math.min(1000 * 2 ** nth, LONGEST_BACKOFF) * (0.5 + Math.random() / 2)));
      if (waited + wait <= parseDuration(limits.max_wait)) return { wait, cause };
      const next = `another ${Math.ceil(wait / 1000)} s would pass limits.max_wait of ${limits.max_wait}`;
      throw new PermanentError(`The model "${model.name}" is busy, and waiting ${next}: ${cause}`);
    } finally {
      await pieces.end();
    }
  }

  for (let nth = 0, waited = 0; ; nth++) {
    const name = nth === 0 ? id : `${id} try ${nth + 1}`;
    const outcome = await ctx.step(name, (step) => attempt(step, nth, waited), { cost });
    if ('reply' in outcome) return outcome.reply;
    await ctx.emit(
      `[The model is busy, and is asked again in ${Math.ceil(outcome.wait / 1000)} s: ${outcome.cause}]\n`,
    );
    await ctx.sleep(name, `${outcome.wait}ms`);
    waited += outcome.wait;
  }
}

function assertWhole(reply: Reply, { unified, raw }: LanguageModelV3FinishReason, limits: Limits): void {
  if (unified === 'length') {
    const limit = `limits.max_output_tokens of ${limits.max_output_tokens}`;
    throw new PermanentError(`its reply was cut off, at ${limit} or at the end of its context window`);
  }
  if (unified === 'content-filter') throw new PermanentError('it refused to answer, or its reply was filtered');
  // Some servers say `eos` for `stop`.
  if (unified !== 'stop' && unified !== 'tool-calls' && raw !== 'eos')
    throw new Error(`its reply ended early (${raw ?? 'no reason given'})`);
  if (reply.every(({ type }) => type === 'reasoning')) throw new Error('its reply is empty');
}
