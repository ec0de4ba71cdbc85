import { MAX_HISTORY } from '#contracts';
import type { Context } from '#sdk';
import type { Execution } from '../execution.js';
import { asJson } from '../values.js';
import { assertWhole, begin, named, type Numbering } from './calls.js';

const KEY = "A key of the session's state";

export function sessionFor(execution: Execution, next: Numbering): Context['session'] {
  return {
    get: (key) => named(key, KEY, () => execution.call(next('get', key))),
    set: (key, value) =>
      named(key, KEY, () => execution.call({ value: asJson(value, "The session's state"), ...next('set', key) })),
    history: ({ limit = 20 } = {}) =>
      begin(() => {
        assertWhole(limit, 'The limit of a history', MAX_HISTORY);
        return execution.call({ limit, ...next('history', String(limit)) });
      }),
  };
}
