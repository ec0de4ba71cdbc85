import { expect, test } from '@jest/globals';
import { range, Room, type Identity } from '../index.js';

const usersOf = (tenant: string, count: number) => range(1, count).map((n) => ({ tenant, user: `user-${n}` }));

/** They ask in turn until all are refused. Gives how many places they got. */
function flood(room: Room, users: Identity[]): number {
  let taken = 0;
  for (let before = -1; taken > before;) {
    before = taken;
    for (const user of users) {
      if (!room.admits(user)) continue;
      room.count(user, 1);
      taken += 1;
    }
  }
  return taken;
}

test('one user gets half of nine tenths, and gets in again once a place is given back', () => {
  const room = new Room(1000);
  const ann = { tenant: 'acme', user: 'ann' };
  expect(flood(room, [ann])).toBe(450);
  room.count(ann, -1);
  expect(flood(room, [ann])).toBe(1);
});

test('fifty users who flood it leave room for one more of their tenant', () => {
  const room = new Room(1000);
  expect(flood(room, usersOf('acme', 50))).toBeLessThan(900);
  expect(room.admits({ tenant: 'acme', user: 'modest' })).toBe(true);
});

test('a tenant with any number of users leaves room for the next, and all tenants stay within the bound', () => {
  const room = new Room(1000);
  const taken = ['a', 'b', 'c', 'd', 'e'].map((tenant) => flood(room, usersOf(tenant, 2000)));
  expect(taken).toEqual([900, 90, 9, 1, 0]);
});
