import { keyOf, MAX_COST, MAX_HANDLE_BYTES, Refusal, type Holding } from '#contracts';
import type { Context, Step } from '#sdk';
import { inSpan, spans } from '#telemetry/tracing';
import type { Execution } from '../execution.js';
import { asJson, asLargeJson, assertText, toFailure } from '../values.js';
import { digest, named, optionsOf } from './calls.js';
import { assertPermission } from './permissions.js';

function assertCost(cost: unknown, what: string): void {
  if (typeof cost === 'number' && cost >= 0 && cost <= MAX_COST) return;
  throw new Refusal('invalid_request', `${what} must be a number from 0 to ${MAX_COST}`);
}

type Said = Holding & { settled?: number };

/** What a step says beside its value. It counts also if the step then throws. */
function sayings(name: string, said: Said): Omit<Step, 'idempotency_key'> {
  return {
    settle(actual) {
      assertCost(actual, `What step "${name}" settles for`);
      said.settled = actual;
    },
    hold(handle) {
      said.holds = asJson(handle, `The handle of step "${name}"`, MAX_HANDLE_BYTES);
    },
    release(step) {
      assertText(step, `What step "${name}" releases`);
      said.releases = [...(said.releases ?? []), step];
    },
  };
}

export function stepFor(execution: Execution): Context['step'] {
  const { task, round } = execution.assignment;
  const { replay, spill } = execution;
  const reservations = new Map<string, Promise<number>>();

  /** The journal has grown since any earlier try reserved, so its length tells this try from those. */
  function reserve(name: string, cost: number, permission?: string): Promise<number> {
    const nth = replay.seen;
    return execution.call({ kind: 'reserve', name, nth, cost, permission }).then(() => nth);
  }

  function run(name: string, fn: (step: Step) => unknown, reserved?: number): Promise<unknown> {
    return execution.step({ kind: 'step', name, reserved }, async () => {
      const said: Said = {};
      try {
        const step = { idempotency_key: digest([task.task_id, round, name]), ...sayings(name, said) };
        const value = await inSpan(
          () => spans.step(name),
          async () => await fn(step),
        );
        return { ...(await spill.value(asLargeJson(value, `The value of step "${name}"`))), ...said };
      } catch (error) {
        return { error: toFailure(error), ...said };
      }
    });
  }

  return (name, fn, options) =>
    named(name, "A step's name", () => {
      if (typeof fn !== 'function') throw new Refusal('invalid_request', `Step "${name}" must be given a function`);
      const { cost, permission } = optionsOf(options, ['cost', 'permission'], `Step "${name}"`);
      if (cost !== undefined) assertCost(cost, `The cost of step "${name}"`);
      if (permission !== undefined) assertPermission(permission, `The permission of step "${name}"`);
      if (replay.knows(keyOf({ kind: 'step', name }))) return run(name, fn);
      if ((cost ?? permission) !== undefined && !reservations.has(name))
        reservations.set(name, reserve(name, cost ?? 0, permission));
      // A denial becomes the step's own answer, so that a replay under another policy takes the same way.
      const denied = (error: unknown): Promise<unknown> =>
        execution.call({ kind: 'step', name, error: toFailure(error) });
      return reservations.get(name)?.then((nth) => run(name, fn, nth), denied) ?? run(name, fn);
    });
}
