import { hash } from 'node:crypto';
import { assertFits, MAX_HISTORY, MAX_REASON_LENGTH, parseDuration, Refusal } from '#contracts';
import type { ChildSpec, HistoryItem, Resolution } from '#contracts';
import { check, ChildSpecDto } from '#contracts/dto';
import type { Context, Draft } from '#sdk';
import type { Execution } from './execution.js';
import { compile, SchemaViolation } from './schemas.js';
import { asJson, assertText } from './values.js';

const MAX_SCHEMA_BYTES = 32 * 1024;

const digest = (value: unknown): string => hash('sha256', JSON.stringify(value)).slice(0, 24);

/** Runs a call at once. A failure counts only if the handler awaits it, which it may do much later. */
function begin<T>(call: () => Promise<unknown>): Promise<T> {
  const promise = (async () => (await call()) as T)();
  promise.catch(() => undefined);
  return promise;
}

/** The `ctx` of an execution. It checks what the handler passes, and turns it into calls. */
export function contextFor(execution: Execution): Context {
  const { task, run, handoff, feedback, round } = execution.assignment;
  const named = <T>(name: unknown, what: string, call: () => Promise<unknown>): Promise<T> =>
    begin(() => {
      assertText(name, what);
      return call();
    });

  return {
    task,
    run,
    handoff,
    feedback,
    get signal() {
      return execution.signal;
    },
    session: sessionFor(execution),
    step: (name, fn) =>
      named(name, "A step's name", () => {
        if (typeof fn !== 'function') throw new Refusal('invalid_request', `Step "${name}" must be given a function`);
        return execution.step(name, () => fn({ idempotency_key: digest([task.task_id, round, name]) }));
      }),
    delegate: (name, spec) => named(name, "A child's name", () => delegate(execution, name, spec)),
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

async function delegate(execution: Execution, name: string, given: ChildSpec): Promise<Draft> {
  const what = `The task "${name}"`;
  const task = asJson(check(ChildSpecDto, given, what), what);
  if ((task.capability ?? task.agent) === undefined) {
    throw new Refusal('invalid_request', `${what} must name a capability or an agent`);
  }
  const draft = (resolution: unknown, nth: number): Draft => ({
    ...(resolution as Resolution),
    accept: () => begin(() => execution.call({ kind: 'accept', name, nth })),
    rework: (reason) =>
      begin(async () => {
        assertText(reason, 'The reason for rework', MAX_REASON_LENGTH);
        return draft(await execution.call({ kind: 'rework', name, nth: nth + 1, reason }), nth + 1);
      }),
  });
  return draft(await execution.call({ kind: 'delegate', name, task, digest: digest(task) }), 0);
}

function sessionFor(execution: Execution): Context['session'] {
  const counts = new Map<string, number>();
  const next = (kind: string, name: unknown): { name: string; nth: number } => {
    assertText(name, "A key of the session's state");
    const nth = counts.get(`${kind} ${name}`) ?? 0;
    counts.set(`${kind} ${name}`, nth + 1);
    return { name, nth };
  };
  return {
    get: (key) => begin(() => execution.call({ kind: 'get', ...next('get', key) })),
    set: (key, value) =>
      begin(() => execution.call({ kind: 'set', value: asJson(value, "The session's state"), ...next('set', key) })),
    history: ({ limit = 20 } = {}) =>
      begin<HistoryItem[]>(() => {
        if (!Number.isInteger(limit) || limit < 1 || limit > MAX_HISTORY) {
          throw new Refusal(
            'invalid_request',
            `The limit of a history must be a whole number from 1 to ${MAX_HISTORY}`,
          );
        }
        return execution.call({ kind: 'history', limit, ...next('history', String(limit)) });
      }),
  };
}
