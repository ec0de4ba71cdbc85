import { assertFits, kindOfQuestion, MAX_REASON_LENGTH, MAX_SCHEMA_BYTES, Refusal, type AskOptions } from '#contracts';
import { AddressingDto, check } from '#contracts/dto';
import type { Schema } from '#sdk';
import type { Execution } from '../execution.js';
import { compile, SchemaViolation } from '../schemas.js';
import { asJson, assertText } from '../values.js';
import { digest, optionsOf } from './calls.js';

/** It is kept in the task's record, and shown in every listing of the inbox. */
const MAX_SHOWN_BYTES = 32 * 1024;

export async function ask(
  execution: Execution,
  name: string,
  given: AskOptions & { question: string; schema?: Schema },
): Promise<unknown> {
  const what = `The question "${name}"`;
  const { question, schema, to, expires_in, ...values } = optionsOf(
    given,
    ['question', 'schema', 'to', 'about', 'expires_in', 'default'],
    what,
  );
  assertText(question, 'A question', MAX_REASON_LENGTH);
  const { json, parse } = compile(schema, 'answer');
  assertFits(json, "A question's schema", MAX_SCHEMA_BYTES);
  const about = asJson(values.about, `What "${name}" is about`, MAX_SHOWN_BYTES);
  const fallback = asJson(values.default, `The default of "${name}"`, MAX_SHOWN_BYTES);
  // An answer holds for one thing, so another thing is another question. An approval's words say what that is.
  const subject = kindOfQuestion({ schema: json }) === 'approval' ? [question, about] : about;
  const call = {
    kind: 'ask',
    name: subject === undefined ? name : `${name} ${digest(subject)}`,
    schema: json,
    about,
    default: fallback,
    ...check<AskOptions>(AddressingDto, { to, expires_in }, what),
  } as const;
  try {
    if (fallback !== undefined) await parse(structuredClone(fallback));
  } catch (error) {
    throw new Refusal('invalid_request', `${what} has a default that is no answer to it. ${(error as Error).message}`);
  }
  // The runtime checks only what JSON Schema can say. An answer that fails the rest is asked for again.
  for (let nth = 0, asked = question; ; nth++) {
    const answer = await execution.call({ ...call, nth, question: asked });
    try {
      return await parse(answer);
    } catch (error) {
      if (!(error instanceof SchemaViolation)) throw error;
      asked = `${question} (${error.message.slice(0, 500)})`;
    }
  }
}
