import { ApiProperty, ApiSchema } from '@nestjs/swagger';
import { field, fieldsOf, Optional, Required, type Dto } from '#contracts/dto';

// The kinds of value in a response. They are described, and never checked.

const kind = (schema: object): field.Kind => ({ schema, checks: [] });

export const orNull = ({ schema }: field.Kind): field.Kind => kind({ ...schema, nullable: true });
export const listOf = (dto: Dto<object>): field.Kind => kind({ type: [dto] });
export const string = kind({ type: String });
export const strings = kind({ type: [String] });
export const stringOrStrings = kind({ anyOf: [{ type: 'string' }, { type: 'array', items: { type: 'string' } }] });
export const count = kind({ type: 'integer' });
export const number = kind({ type: Number });
export const counts = kind({ type: 'integer', isArray: true });
export const flag = kind({ type: Boolean });
export const time = kind({ type: String, format: 'date-time' });
export const object = kind({ type: 'object', additionalProperties: true, selfRequired: true });
export const optionalObject = kind({ type: Object, additionalProperties: true });
export const value: field.Kind = field.json;

export const spilled: PropertyDecorator = Optional(
  strings,
  'The fields in which a `ctx-store://` reference stands in for a large value.',
);
export const nextCursor: PropertyDecorator = Required(
  orNull(string),
  'Pass it as `cursor` for the next page. Null on the last.',
);

/** Describes a DTO's fields but some. Nest's `OmitType` would load all of class-validator, and slow each start. */
export function without<T extends object, Key extends keyof T>(dto: Dto<T>, omitted: Key[]): Dto<Omit<T, Key>> {
  @ApiSchema()
  class Rest {}
  for (const [name, kind] of fieldsOf(dto))
    if (!omitted.some((one) => one === name))
      Reflect.decorate([ApiProperty(kind?.schema), Reflect.metadata('design:type', Object)], Rest.prototype, name);
  return Rest as Dto<Omit<T, Key>>;
}
