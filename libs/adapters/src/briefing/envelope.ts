import { isObject } from '#contracts/dto';
import type { Context, ContextPackage } from '#sdk';
import { wholeHandoff } from './handoff.js';

// What a program or an endpoint is given, and how its answer is read.

/** One line of JSON with all that a handler would have. */
export async function envelopeOf(input: unknown, ctx: Context, idempotency_key: string): Promise<string> {
  const { feedback, previous, task, run } = ctx;
  const handoff = await wholeHandoff(ctx);
  return JSON.stringify({ input: input ?? null, handoff, feedback, previous, task, run, idempotency_key });
}

const PACKAGE_FIELDS = ['result', 'confidence', 'key_reasoning', 'sources', 'open_questions'];

/** What was not given the envelope knows nothing of packages, and may well have a `result` among other fields. */
export function toPackage(answer: string, hadEnvelope: boolean): ContextPackage {
  let value: unknown;
  try {
    value = JSON.parse(answer);
  } catch {
    return { result: answer.replace(/\r?\n$/, '') };
  }
  if (!isObject(value) || !('result' in value)) return { result: value };
  return hadEnvelope || Object.keys(value).every((key) => PACKAGE_FIELDS.includes(key))
    ? { ...value, result: value.result }
    : { result: value };
}
