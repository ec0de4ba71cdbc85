import type { Criteria, Inspection } from '../review.js';
import type { ContextPackage } from '../task.js';
import { checkerFor, toJsonSchema } from './checker.js';

const MAX_FAULT_LENGTH = 1000;

/** The rules call it, unless the result is spilled. Then only the worker has it, and sends what it found. */
export function inspect({ acceptance = {}, deliverables = [] }: Criteria, payload: ContextPackage): Inspection {
  const { schema, min_confidence: least, no_open_questions } = acceptance;
  const { result = null, confidence = null, open_questions = [] } = payload;
  const faults: string[] = [];
  const fault = schema && checkerFor(toJsonSchema(schema))(result, 'result');
  if (fault) faults.push(`The ${fault}`.slice(0, MAX_FAULT_LENGTH));
  if (least !== undefined && (confidence === null || confidence < least)) {
    faults.push(`Its confidence is ${confidence ?? 'not stated'}, and must be at least ${least}`);
  }
  if (no_open_questions && open_questions.length > 0) {
    faults.push(`It has open questions: ${JSON.stringify(open_questions)}`.slice(0, MAX_FAULT_LENGTH));
  }
  const has = (name: string): boolean =>
    typeof result === 'object' && Object.hasOwn(result ?? {}, name) && Reflect.get(result ?? {}, name) !== null;
  return { faults, fields: deliverables.filter(has) };
}
