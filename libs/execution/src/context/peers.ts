import { MAX_MESSAGE_BYTES, MAX_REASON_LENGTH, parseDuration } from '#contracts';
import type { Context } from '#sdk';
import type { Execution } from '../execution.js';
import { asJson, assertText } from '../values.js';
import { named, optionsOf } from './calls.js';

/** What a run does with the other members of its team, short of delegating to them. */
export function peersFor(execution: Execution): Pick<Context, 'send' | 'receive' | 'handOver'> {
  return {
    send: (name, to, data) =>
      named(name, "A message's name", () => {
        assertText(to, `The recipient of "${name}"`);
        const value = asJson(data, `The message "${name}"`, MAX_MESSAGE_BYTES) ?? null;
        return execution.call({ kind: 'send', name, to, value });
      }),
    receive: (name: string, options?: { timeout?: string }) =>
      named<never>(name, "A message's name", () => {
        const { timeout } = optionsOf(options, ['timeout'], `Receiving "${name}"`);
        const millis = timeout === undefined ? undefined : parseDuration(timeout);
        return execution.call({ kind: 'receive', name, millis });
      }),
    handOver: (name, to, options) =>
      named(name, "A hand-over's name", () => {
        const { note } = optionsOf(options, ['note'], `The hand-over "${name}"`);
        assertText(to, `The member that "${name}" hands over to`);
        if (note !== undefined) assertText(note, `The note of "${name}"`, MAX_REASON_LENGTH);
        return execution.call({ kind: 'hand_over', name, to, note });
      }),
  };
}
