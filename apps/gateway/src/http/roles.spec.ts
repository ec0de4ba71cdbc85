import { expect, test } from '@jest/globals';
import { ROLES } from '#contracts';
import { assertAdmitted } from './roles.js';

test.each(ROLES)('a route that names no role is closed to the role %s', (role) => {
  expect(() => assertAdmitted({}, role)).toThrow('names no role, so it is closed');
  expect(() => assertAdmitted({ roles: [role] }, role)).not.toThrow();
});
