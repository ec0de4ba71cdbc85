import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { estimateTokens, MAX_NAME_LENGTH, withoutSecrets, type RespondCommand, type Verdict } from '#contracts';
import { check, ChildSpecDto } from '#contracts/dto';
import type { Execution } from './execution.js';
import { SchemaViolation } from './schemas.js';
import { asLargeJson, toFailure } from './values.js';

const MAX_REASON_LENGTH = 1000;
/** The parts are reviewed as one task, in its team. */
const NOT_FOR_A_PART = ['depends_on', 'review', 'reviewer', 'team'];

export type Response = Pick<RespondCommand, 'verdict' | 'parts'>;

const reason = z
  .string()
  .transform((text) => withoutSecrets(text).slice(0, MAX_REASON_LENGTH))
  .optional();
const answerShape = z.discriminatedUnion('decision', [
  z.object({ decision: z.literal('accept'), estimate_ms: z.number().nonnegative().optional() }),
  z.object({ decision: z.literal('decline'), reason }),
  z.object({
    decision: z.literal('needs_input'),
    fields: z.array(z.string().min(1).max(MAX_NAME_LENGTH)).min(1).max(20),
    reason,
  }),
  z.object({ decision: z.literal('partial'), input: z.unknown(), rest: z.looseObject({}), reason }),
]);

const declined = (code: Verdict['code'], reason: string): Response => ({
  verdict: { decision: 'decline', code, reason: reason.slice(0, MAX_REASON_LENGTH) },
});

/** Has the agent answer the offer that an execution was made for. Whatever goes wrong is a refusal, with its cause. */
export async function answerOffer(execution: Execution, patience: number): Promise<Response> {
  const over = new AbortController();
  const { signal } = over;
  const late: Verdict = { decision: 'timeout', code: 'timeout', reason: `It gave no answer within ${patience} ms` };
  try {
    await execution.fetchAssignment();
    const answer = await Promise.race([
      evaluate(execution, signal),
      delay(patience, late, { signal }),
      once(execution.signal, 'abort', { signal }),
    ]);
    return answer === late ? { verdict: late } : await responseTo(execution, answer);
  } catch (error) {
    const { message } = toFailure(error);
    return error instanceof SchemaViolation
      ? declined('input_schema', message)
      : declined('evaluate_failed', `It could not answer: ${message}`);
  } finally {
    over.abort(new DOMException('The offer is over', 'AbortError'));
  }
}

function evaluate({ assignment, capability }: Execution, signal: AbortSignal): Promise<unknown> {
  const { task, input, handoff } = assignment;
  const offer = { ...task, priority: task.priority ?? 0, handoff, input_tokens: estimateTokens(input), signal };
  // The run that follows must get its input as a replay would, whatever `evaluate` did to it.
  return capability.evaluate({ ...offer, input: structuredClone(input), handoff: structuredClone(handoff) });
}

async function responseTo({ spill }: Execution, given: unknown): Promise<Response> {
  const { data: answer, error } = answerShape.safeParse(given);
  if (!answer) {
    const faults = error.issues.map(({ path, message }) => [...path, message].join(': '));
    throw new Error(`evaluate must return an answer, such as { decision: 'accept' } (${faults.join('; ')})`);
  }
  if (answer.decision === 'decline') return declined('declined', answer.reason ?? 'It gave no reason');
  if (answer.decision !== 'partial') return { verdict: answer };
  const { input, rest, ...verdict } = answer;
  const others = asLargeJson(check(ChildSpecDto, rest, 'The rest'), 'The rest');
  const barred = NOT_FOR_A_PART.find((field) => field in others);
  if (barred) throw new Error(`The rest cannot have ${barred}`);
  const own = await spill.terms(asLargeJson({ input }, 'Its own part'), 'Its own part');
  return { verdict, parts: [own, await spill.terms(others, 'The rest')] };
}
