import 'reflect-metadata';
import { validateSync } from 'class-validator';
import { Refusal } from '../refusal.js';

export type Dto<T extends object> = new () => T;

/**
 * Returns the value's fields if they meet the DTO, and otherwise refuses it with its causes. A null counts as left
 * out. Users' payloads are neither copied nor walked, so the cost does not grow with them.
 */
export function check<T extends object>(dto: Dto<T>, value: unknown, what: string): T {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new Refusal('invalid_request', `${what} must be an object`);
  }
  // Every declared field exists on a fresh instance.
  const instance = new dto();
  const fields: Record<string, unknown> = {};
  const causes: string[] = [];
  for (const [name, field] of Object.entries(value as Record<string, unknown>)) {
    if (!Object.hasOwn(instance, name)) {
      causes.push(`unknown field ${JSON.stringify(name)} (known: ${Object.keys(instance).join(', ') || 'none'})`);
    } else if (field !== null && field !== undefined) {
      const nested = Reflect.getMetadata(Nested, instance, name) as Dto<object> | [Dto<object>] | undefined;
      if (!Array.isArray(nested)) fields[name] = nested ? check(nested, field, name) : field;
      else if (!Array.isArray(field)) fields[name] = field;
      else fields[name] = field.map((item, nth) => check(nested[0], item, `${name}[${nth}]`));
    }
  }
  const errors = validateSync(Object.assign(instance, fields), { forbidUnknownValues: false, stopAtFirstError: true });
  causes.push(...errors.flatMap((error) => Object.values(error.constraints ?? {})));
  if (causes.length > 0) throw new Refusal('invalid_request', `${what}: ${causes.slice(0, 5).join('; ')}`);
  return fields as T;
}

/** Marks a field whose value is checked as another DTO. */
export function Nested(dto: Dto<object> | [Dto<object>]): PropertyDecorator {
  return Reflect.metadata(Nested, dto);
}
