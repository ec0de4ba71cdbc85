import { getMetadataStorage, ValidationTypes } from 'class-validator';
import type { Dto } from './declared.js';

type Fields = Record<string, unknown>;
type Test = (fields: Fields) => boolean;
type Rule = ReturnType<ReturnType<typeof getMetadataStorage>['getTargetValidationMetadatas']>[number];

const known = new Map<Dto<object>, Test[]>();

/**
 * Whether class-validator would find no fault. It looks a DTO's rules up anew for each value, which costs many times
 * more than the rules do, so it is asked only to put faults into words.
 */
export function passes(dto: Dto<object>, fields: Fields): boolean {
  let tests = known.get(dto);
  if (!tests) {
    const rules = getMetadataStorage().getTargetValidationMetadatas(dto, '', false, false);
    const names = new Set(rules.map(({ propertyName }) => propertyName));
    tests = [...names].map((name) =>
      testOf(
        name,
        rules.filter(({ propertyName }) => propertyName === name),
      ),
    );
    known.set(dto, tests);
  }
  return tests.every((test) => test(fields));
}

function testOf(property: string, rules: Rule[]): Test {
  const isCondition = ({ type }: Rule): boolean => type === ValidationTypes.CONDITIONAL_VALIDATION;
  const conditions = rules
    .filter(isCondition)
    .map(({ constraints }) => constraints[0] as (...of: unknown[]) => boolean);
  const checks = rules.filter((rule) => !isCondition(rule)).map(checkOf);
  return (fields) =>
    !conditions.every((applies) => applies(fields, fields[property])) || checks.every((check) => check(fields));
}

function checkOf({ constraintCls, constraints, propertyName: property, each }: Rule): Test {
  const [rule] = getMetadataStorage().getTargetValidatorConstraints(constraintCls);
  return (object) => {
    const value = object[property];
    const holds = (one: unknown): boolean =>
      rule?.instance.validate(one, { targetName: '', property, object, value, constraints }) === true;
    return each && Array.isArray(value) ? value.every(holds) : holds(value);
  };
}
