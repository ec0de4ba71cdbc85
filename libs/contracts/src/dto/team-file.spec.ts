import { expect, test } from '@jest/globals';
import { MAX_TEAMS } from '../common/limits.js';
import { range } from '../stored/record-fields.js';
import { checkTeamFile } from './team-file.js';

test('a tenant with as many teams as it may have can replace one, and not add one', () => {
  const surroundings = { teams: range(1, MAX_TEAMS).map((n) => ({ name: `t${n}` })), isAgent: () => true };
  expect(checkTeamFile({ team: { leader: 'a' } }, 't7', surroundings)).toEqual({ name: 't7', leader: 'a' });
  expect(() => checkTeamFile({ team: {} }, 'another', surroundings)).toThrow('1000 teams already');
});
