import { keyOf, MAX_COST, Refusal } from '#contracts';
import type { Context, Step } from '#sdk';
import type { Execution } from '../execution.js';
import { asLargeJson, toFailure } from '../values.js';
import { digest, named, optionsOf } from './calls.js';
import { assertPermission } from './permissions.js';

function assertCost(cost: unknown, what: string): void {
  if (typeof cost === 'number' && cost >= 0 && cost <= MAX_COST) return;
  throw new Refusal('invalid_request', `${what} must be a number from 0 to ${MAX_COST}`);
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
      let settled: number | undefined;
      const settle = (actual: number): void => {
        assertCost(actual, `What step "${name}" settles for`);
        settled = actual;
      };
      try {
        const value = await fn({
          idempotency_key: digest([task.task_id, round, name]),
          settle,
          hold: () => undefined,
          release: () => undefined,
        });
        return { ...(await spill.value(asLargeJson(value, `The value of step "${name}"`))), settled };
      } catch (error) {
        return { error: toFailure(error), settled };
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
