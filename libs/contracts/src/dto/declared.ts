import 'reflect-metadata';

export type Dto<T extends object> = new () => T;

/** A kind of value: how it is checked, and how OpenAPI describes it. One source keeps the two in step. */
export interface Kind {
  schema: object;
  checks: PropertyDecorator[];
  /** The DTO that the value, or each item of it, is checked as. */
  nested?: Dto<object> | [Dto<object>];
  /** Of a list: tells which item a fault lies in. */
  isItem?: (item: unknown) => boolean;
  /** From how people type it to its one spelling. It throws where that would be a guess. */
  respell?: (value: unknown) => unknown;
}

/** Notes a field's kind, with its description in the schema. */
export const Declared = (kind: Kind): PropertyDecorator => Reflect.metadata(Declared, kind);

const known = new Map<Dto<object>, Map<string, Kind | undefined>>();

export function fieldsOf(dto: Dto<object>): Map<string, Kind | undefined> {
  let fields = known.get(dto);
  if (!fields) {
    // Every declared field exists on a fresh instance.
    const instance = new dto();
    const kindOf = (name: string): Kind | undefined =>
      Reflect.getMetadata(Declared, instance, name) as Kind | undefined;
    known.set(dto, (fields = new Map(Object.keys(instance).map((name) => [name, kindOf(name)]))));
  }
  return fields;
}
