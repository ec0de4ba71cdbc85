import {
  jsonBytes,
  MAX_REASON_LENGTH,
  Refusal,
  type ChildSpec,
  type Criteria,
  type Need,
  type Resolution,
} from '#contracts';
import { check, ChildSpecDto, CriteriaDto } from '#contracts/dto';
import type { DelegateOptions, Draft } from '#sdk';
import type { Execution } from '../execution.js';
import { asJson, asLargeJson, assertText } from '../values.js';
import { begin, digest } from './calls.js';

export async function delegate(
  execution: Execution,
  name: string,
  given: ChildSpec,
  { supply }: DelegateOptions = {},
): Promise<Draft<unknown, Resolution['state']>> {
  const what = `The task "${name}"`;
  const task = asLargeJson(check(ChildSpecDto, given, what), what);
  if ((task.capability ?? task.agent ?? task.team) === undefined) {
    throw new Refusal('invalid_request', `${what} must name a capability, an agent or a team`);
  }

  /** Answers what agents need to know, until the child comes back. */
  async function draftOf(heard: unknown, nth: number): Promise<Draft<unknown, Resolution['state']>> {
    const { need } = heard as { need?: Need };
    if (need) {
      const value = asJson(await supply?.(need), `The input supplied for "${name}"`);
      return draftOf(
        await execution.call({ kind: 'supply', name, nth: nth + 1, task_id: need.task_id, value }),
        nth + 1,
      );
    }
    return {
      ...(heard as Resolution),
      accept: () => begin(() => execution.call({ kind: 'accept', name, nth })),
      rework: (reason, given = {}) =>
        begin(async () => {
          assertText(reason, 'The reason for rework', MAX_REASON_LENGTH);
          const criteria: Criteria = asJson(check(CriteriaDto, given, 'The new criteria'), 'The new criteria');
          return draftOf(await execution.call({ kind: 'rework', name, nth: nth + 1, reason, ...criteria }), nth + 1);
        }),
    };
  }

  const { spill } = execution;
  execution.held += jsonBytes(task);
  const call = { kind: 'delegate', name, task, digest: digest(task), supplies: supply && true } as const;
  const heard = spill.fits(task)
    ? execution.call(call)
    : execution.prepare(call, async () => ({ ...call, task: await spill.terms(task, what) }));
  return draftOf(await heard, 0);
}
