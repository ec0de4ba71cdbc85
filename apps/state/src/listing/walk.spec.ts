import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { range, sortable } from '#contracts';
import { walk, type Leg } from './walk.js';

/** A leg whose tasks have these numbers of items, and the items in the order that they are due. */
function legOf(name: number, sizes: number[]): Leg<string> & { all: string[] } {
  const members = sizes.map((_, n) => `${sortable(n)} task-${n}`).reverse();
  const itemsOf = (member: string) =>
    range(1, sizes[Number(member.split('-')[1])] ?? 0)
      .map((n) => ({ item: `${name} ${member} ${n}`, place: sortable(n) }))
      .reverse();
  return {
    all: members.flatMap(itemsOf).map(({ item }) => item),
    members: (before) => Promise.resolve(members.filter((one) => before === undefined || one < before).slice(0, 100)),
    read: (member) => Promise.resolve(itemsOf(member)),
  };
}

async function pagesOf(legs: Leg<string>[], limit: number): Promise<string[][]> {
  const pages: string[][] = [];
  let cursor: string | undefined;
  do {
    const page = await walk(legs, limit, cursor);
    pages.push(page.items);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return pages;
}

test('pages of any size give each item once and in order, also where they end within a task', async () => {
  const sizes = fc.array(fc.array(fc.nat(3), { maxLength: 220, size: 'max' }), { maxLength: 3 });
  const property = fc.asyncProperty(sizes, fc.integer({ min: 1, max: 150 }), async (all, limit) => {
    const legs = all.map((one, nth) => legOf(nth, one));
    const pages = await pagesOf(legs, limit);
    expect(pages.flat()).toEqual(legs.flatMap((leg) => leg.all));
    expect(pages.slice(0, -1).filter(({ length }) => length !== limit)).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test('a long stretch without items ends the page, and the next one goes on behind it', async () => {
  const legs = [legOf(0, [1]), legOf(1, [1, ...range(1, 6000).map(() => 0)])];
  expect(await pagesOf(legs, 50)).toEqual(legs.map((leg) => leg.all));
});

test('a leg that has read enough ends the page, with a cursor', async () => {
  const { all, members, read } = legOf(
    0,
    range(1, 150).map(() => 1),
  );
  let reads = 0;
  const counted = (member: string) => {
    reads += 1;
    return read(member);
  };
  const first = await walk([{ members, read: counted, isSpent: () => reads > 0 }], 500);
  const rest = await walk([{ members, read }], 500, first.next_cursor ?? '');
  expect([first.items, rest.items]).toEqual([all.slice(0, 100), all.slice(100)]);
});
