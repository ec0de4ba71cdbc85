import { assertFits, MAX_REASON_LENGTH, parseDuration, Refusal } from '#contracts';
import type { ChildSpec, Context, DelegateOptions } from '#sdk';
import type { Execution } from '../execution.js';
import { compile, SchemaViolation } from '../schemas.js';
import { asLargeJson, assertText } from '../values.js';
import { artifactsFor } from './artifacts.js';
import { digest, named, numbering } from './calls.js';
import { delegate } from './delegation.js';
import { knowledgeFor } from './knowledge.js';
import { sessionFor } from './session.js';

const MAX_SCHEMA_BYTES = 32 * 1024;

/** The `ctx` of an execution. It checks what the handler passes, and turns it into calls. */
export function contextFor(execution: Execution): Context {
  const { task, run, handoff, feedback, round } = execution.assignment;
  const next = numbering();
  return {
    task,
    run,
    handoff,
    feedback,
    get signal() {
      return execution.signal;
    },
    session: sessionFor(execution, next),
    artifacts: artifactsFor(execution, next),
    ...knowledgeFor(execution, next),
    step: (name, fn) =>
      named(name, "A step's name", () => {
        if (typeof fn !== 'function') throw new Refusal('invalid_request', `Step "${name}" must be given a function`);
        return execution.step({ kind: 'step', name }, async () => {
          const value = await fn({ idempotency_key: digest([task.task_id, round, name]) });
          return execution.spill.value(asLargeJson(value, `The value of step "${name}"`));
        });
      }),
    delegate: (name: string, spec: ChildSpec, options?: DelegateOptions) =>
      named<never>(name, "A child's name", () => delegate(execution, name, spec, options)),
    ask: (name, options) =>
      named(name, "A question's name", async () => {
        const { question, schema } = { ...options };
        assertText(question, 'A question', MAX_REASON_LENGTH);
        const { json, parse } = compile(schema, 'answer');
        assertFits(json, "A question's schema", MAX_SCHEMA_BYTES);
        // The runtime checks only what JSON Schema can say. An answer that fails the rest is asked for again.
        for (let nth = 0, asked = question; ; nth++) {
          const answer = await execution.call({ kind: 'ask', name, nth, question: asked, schema: json });
          try {
            return await parse(answer);
          } catch (error) {
            if (!(error instanceof SchemaViolation)) throw error;
            asked = `${question} (${error.message.slice(0, 500)})`;
          }
        }
      }),
    sleep: (name, duration) =>
      named(name, "A sleep's name", () => execution.call({ kind: 'sleep', name, millis: parseDuration(duration) })),
    emit: (text: unknown) => execution.emit(String(text)),
  };
}
