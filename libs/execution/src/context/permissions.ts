import { MAX_PERMISSION_LENGTH, MAX_REASON_LENGTH, Refusal, type AuthorizeOptions } from '#contracts';
import { AddressingDto, check } from '#contracts/dto';
import type { Execution } from '../execution.js';
import { assertText } from '../values.js';
import { optionsOf } from './calls.js';

export function assertPermission(value: unknown, what: string): asserts value is string {
  assertText(value, what, MAX_PERMISSION_LENGTH);
  if (value.endsWith('*')) throw new Refusal('invalid_request', `${what} must be one permission, and not end in *`);
}

export function authorize(
  execution: Execution,
  name: string,
  given: AuthorizeOptions & { permission: string },
): Promise<unknown> {
  const what = `The request "${name}"`;
  const { permission, reason, ...addressing } = optionsOf(given, ['permission', 'reason', 'to', 'expires_in'], what);
  assertPermission(permission, `The permission of "${name}"`);
  if (reason !== undefined) assertText(reason, `The reason of "${name}"`, MAX_REASON_LENGTH);
  const { to, expires_in } = check(AddressingDto, addressing, what);
  // An answer holds for one permission, so another is another request.
  return execution.call({ kind: 'authorize', name: `${name} ${permission}`, permission, reason, to, expires_in });
}
