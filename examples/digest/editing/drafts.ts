import type { Draft, Output } from 'handbrain';
import { PermanentError } from '../shapes.js';

/** The mesh has already retried a child that failed, and tried every agent for one that is rejected. */
export function outputOf<Result>(draft: Draft<Result>): Output<Result> {
  if (draft.state !== 'submitted') throw new PermanentError(draft.reason.message);
  return draft.output;
}

export async function accept<Result>(draft: Draft<Result>): Promise<Result> {
  const { result } = outputOf(draft);
  await draft.accept();
  return result;
}
