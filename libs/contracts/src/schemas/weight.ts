import type { JsonSchema } from '../directory/directory.js';
import { partAt } from '../context/spilled.js';
import type { Pattern } from './patterns.js';

const LOCAL_REF = /^#(\/[\w$.-]+)+$/;
/** With these, where a reference leads is not plain to see. */
const INDIRECT = ['$id', '$dynamicRef', '$recursiveRef'];

/**
 * A bound on the work of a check, for each byte of the value: the parts of the schema, with its references written
 * out and its patterns weighed. It is Infinity where there is none, as for a schema that refers to itself.
 */
export function weightOf(schema: JsonSchema, patterns: ReadonlyMap<string, Pattern>): number {
  const known = new Map<object, number>();

  function weigh(part: unknown): number {
    if (typeof part === 'string') return patterns.get(part)?.weight ?? 1;
    if (typeof part !== 'object' || part === null) return 1;
    let weight = known.get(part);
    if (weight !== undefined) return weight;
    known.set(part, Infinity);
    weight = Object.entries(part).reduce((sum, [key, inner]) => sum + weigh(key) + weighField(part, key, inner), 1);
    known.set(part, weight);
    return weight;
  }

  function weighField(holder: object, key: string, inner: unknown): number {
    if (typeof inner !== 'string' || (key === '$id' && holder === schema)) return weigh(inner);
    if (key === '$ref') return LOCAL_REF.test(inner) ? weigh(partAt(schema, inner.split('/').slice(1))) : Infinity;
    return INDIRECT.includes(key) ? Infinity : weigh(inner);
  }

  return weigh(schema);
}
