import { validateSync } from 'class-validator';
import { lastKey, MAX_FAULTS, pathText, refuseFaults, type Fault, type Path } from '../common/faults.js';
import { Refusal } from '../common/refusal.js';
import { fieldsOf, type Dto, type Kind } from './declared.js';
import { passes } from './passes.js';
import { explainUnknown } from './unknown-field.js';

type Fields = Record<string, unknown>;

export interface Reading {
  /** In a file, a key with no value is more likely unfinished than meant to be left out. A section may be empty. */
  refuseEmpty?: boolean;
}

interface Walk extends Reading {
  root: Dto<object>;
  /** Whether values may be spelled as people type them. */
  typed: boolean;
  faults: Fault[];
}

export const isObject = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/**
 * Returns the value's fields if they meet the DTO, and otherwise refuses it with its causes. A null counts as left
 * out. Users' payloads are neither copied nor walked, so the cost does not grow with them.
 */
export function check<T extends object>(dto: Dto<T>, value: unknown, what: string): T {
  if (!isObject(value)) throw new Refusal('invalid_request', `${what} must be an object`);
  const faults: Fault[] = [];
  const fields = checkFields(dto, value, [], { root: dto, typed: false, faults });
  refuseFaults(faults, what);
  return fields as T;
}

/** As `check`, for what people type. It gives the faults, and each sound field in its one spelling. */
export function checkTyped<T extends object>(
  dto: Dto<T>,
  value: unknown,
  reading?: Reading,
): { sound: Partial<T>; faults: Fault[] } {
  if (!isObject(value)) return { sound: {}, faults: [{ path: [], message: 'it must be an object' }] };
  const faults: Fault[] = [];
  return { sound: checkFields(dto, value, [], { ...reading, root: dto, typed: true, faults }) as Partial<T>, faults };
}

function checkFields(dto: Dto<object>, given: Fields, path: Path, walk: Walk): Fields {
  const kinds = fieldsOf(dto);
  const fields: Fields = {};
  const told: string[] = [];
  const slips: Record<string, string> = {};
  for (const [key, value] of Object.entries(given)) {
    const name = kinds.has(key) ? key : standIn(dto, [...path, key], walk);
    if (name === undefined || (name !== key && name in given) || value === undefined) continue;
    if (name !== key) slips[name] = key;
    const { nested, respell }: Partial<Kind> = kinds.get(name) ?? {};
    if (value === null && (!walk.refuseEmpty || typeof nested === 'function')) continue;
    try {
      if (value === null) throw new Error('it is empty: give it a value, or leave the key out');
      if (nested) fields[name] = checkNested(nested, value, [...path, key], walk);
      else fields[name] = walk.typed && respell ? respell(value) : value;
    } catch (error) {
      walk.faults.push({ path: [...path, key], message: `${key}: ${(error as Error).message}` });
    }
    if (fields[name] === undefined) told.push(name);
  }

  if (told.length === 0 && passes(dto, fields)) return fields;
  const errors = validateSync(Object.assign(new dto(), fields), { forbidUnknownValues: false, stopAtFirstError: true });
  for (const { property, value, constraints = {} } of errors) {
    if (told.includes(property)) continue;
    const isItem = kinds.get(property)?.isItem;
    const item = isItem && Array.isArray(value) ? [value.findIndex((one) => !isItem(one))] : [];
    walk.faults.push({
      path: [...path, slips[property] ?? property, ...item],
      message: Object.values(constraints).join('; '),
    });
    told.push(property);
  }
  for (const name of told) Reflect.deleteProperty(fields, name);
  return fields;
}

/** Tells of an unknown field. A slip is then checked as what it was meant to be, so that one pass finds all. */
function standIn(dto: Dto<object>, path: Path, { root, faults }: Walk): string | undefined {
  if (faults.length > MAX_FAULTS) return undefined;
  const { message, meant } = explainUnknown(lastKey(path), dto, root);
  faults.push({ path, message });
  return meant;
}

function checkNested(dto: NonNullable<Kind['nested']>, value: unknown, path: Path, walk: Walk): unknown {
  if (Array.isArray(dto)) {
    if (!Array.isArray(value)) return value;
    return value.map((item, nth) =>
      walk.faults.length > MAX_FAULTS ? undefined : checkNested(dto[0], item, [...path, nth], walk),
    );
  }
  if (isObject(value)) return checkFields(dto, value, path, walk);
  const name = pathText(path.slice(path.lastIndexOf(lastKey(path))));
  walk.faults.push({ path, message: `${name} must be an object` });
  return undefined;
}
