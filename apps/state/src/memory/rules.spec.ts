import { describe, expect, test } from '@jest/globals';
import { jsonBytes, MAX_MEMORY_TEXT, MAX_VALUE_BYTES, parseDuration, range } from '#contracts';
import type { Bearer, In, MemoryFiling, MemoryMove } from '#contracts';
import { viewOf, type EntryRecord } from './entry.js';
import { decideFiling, decideMove, MAX_ENTRIES, MAX_OWN_ENTRIES, overdue, type Change } from './rules.js';
import { recall, search } from './search.js';

const DAY = parseDuration('1d');
const ALICE: Bearer = { tenant: 'default', user: 'alice', role: 'user' };
const BOB: Bearer = { ...ALICE, user: 'bob' };
const ADMIN: Bearer = { ...ALICE, user: 'root', role: 'admin' };
const RUN = { tenant: 'default', team: 'desk', user: 'alice', session_id: 'one' };
const RESULT = { task_id: 'task', agent_id: 'writer', version: 1, confidence: 0.8, accepted_by: 'leader' };

/** A memory whose clock goes on by a millisecond with each change. */
class Memory {
  readonly entries = new Map<string, EntryRecord>();
  now = 0;

  /** Gives the id of the entry that changed, or '' if none did. */
  file(text: string, fields: Partial<MemoryFiling> = {}): string {
    const at = ++this.now;
    const filing: MemoryFiling = { at, event: 'verified', proposal_id: `p${at}`, ...RUN, ...RESULT, text, ...fields };
    return this.apply(decideFiling(this.entries, filing, `e${at}`));
  }

  withdraw(proposal_id: string): string {
    return this.file('', { event: 'withdrawn', proposal_id });
  }

  move(move: MemoryMove, by = ALICE): string {
    return this.apply(decideMove(this.entries, move, by, ++this.now, `e${this.now}`));
  }

  view(id: string) {
    const entry = this.entries.get(id);
    return entry && viewOf(entry, this.now);
  }

  recall(request: Partial<In<'recall'>> = {}) {
    return recall(this.entries, { ...RUN, query: '', limit: 100, ...request }, this.now);
  }

  texts(request?: Partial<In<'recall'>>): string[] {
    return this.recall(request).map(({ text }) => text);
  }

  search(request: Partial<In<'searchMemory'>> = {}) {
    return search(this.entries, { by: ALICE, team: 'desk', limit: 100, ...request }, this.now);
  }

  private apply(change: Change | undefined): string {
    if (change?.evicted) this.entries.delete(change.evicted);
    if (change) this.entries.set(change.entry.id, change.entry);
    return change?.entry.id ?? '';
  }
}

describe('scope', () => {
  test("a run finds its team's, its user's and its session's entries, and a person all but other users'", () => {
    const memory = new Memory();
    for (const scope of ['team', 'user', 'session'] as const) memory.file(scope, { scope });
    expect(memory.texts()).toEqual(['session', 'user', 'team']);
    expect(memory.texts({ user: 'bob' })).toEqual(['team']);
    expect(memory.texts({ session_id: 'two' })).toEqual(['user', 'team']);
    expect([ALICE, BOB, ADMIN].map((by) => memory.search({ by }).items.length)).toEqual([3, 1, 3]);
  });

  test('the same text in another scope is another entry', () => {
    const memory = new Memory();
    const others = [{}, { scope: 'user' }, { scope: 'user', user: 'bob' }, { scope: 'session' }] as const;
    for (const fields of others) memory.file('same', fields);
    expect(memory.entries.size).toBe(4);
  });
});

describe('expiry', () => {
  test('an entry expires after 90 days unless it says otherwise, and is deleted 30 days later', () => {
    const memory = new Memory();
    const [id, brief] = [memory.file('lasting'), memory.file('brief', { expires_in: '1h' })];
    memory.now = 90 * DAY;
    expect([memory.texts(), overdue(memory.entries, memory.now)]).toEqual([['lasting'], [brief]]);
    memory.now += 1;
    expect([memory.texts(), memory.view(id)?.status]).toEqual([[], 'expired']);
    expect(overdue(memory.entries, 120 * DAY)).toEqual([brief]);
    expect(overdue(memory.entries, 120 * DAY + 1)).toEqual([id, brief]);
  });

  test('an update keeps an expiry that is ahead, and renews one that has passed', () => {
    const memory = new Memory();
    const id = memory.file('a', { expires_in: '1d' });
    memory.move({ type: 'update', id, text: 'b' });
    expect(memory.entries.get(id)?.expires_at).toBe(1 + DAY);
    memory.now += DAY;
    memory.move({ type: 'update', id });
    expect(memory.entries.get(id)).toMatchObject({ text: 'b', expires_at: memory.now + 90 * DAY });
  });
});

describe('the same text again', () => {
  test('refreshes the entry, and never shortens its life', () => {
    const memory = new Memory();
    const id = memory.file('same', { expires_in: '1d' });
    expect([memory.file(' same\n', { expires_in: '3d' }), memory.file('same', { expires_in: '2d' })]).toEqual([id, id]);
    expect(memory.entries.get(id)).toMatchObject({ version: 3, expires_at: 2 + 3 * DAY });
  });

  test.each(['demote', 'retire'] as const)('from an agent does not undo a %s, even under `replaces`', (type) => {
    const memory = new Memory();
    const [id, other] = [memory.file('wrong'), memory.file('right')];
    memory.move({ type, id, reason: 'It is wrong' });
    for (const replaces of [undefined, id, other]) memory.file('wrong', { replaces });
    expect(memory.texts()).toEqual(['right']);
  });

  test('from a person restores a demoted entry, and makes a new one beside a retired one', () => {
    const memory = new Memory();
    const id = memory.move({ type: 'demote', id: memory.file('same'), reason: 'Doubtful' });
    expect([memory.move({ type: 'add', text: 'same' }), memory.texts()]).toEqual([id, ['same']]);
    memory.move({ type: 'retire', id, reason: 'Over' });
    const next = memory.move({ type: 'add', text: 'same' });
    expect([memory.view(id)?.status, memory.file('same'), memory.texts()]).toEqual(['retired', next, ['same']]);
  });
});

describe('replaces', () => {
  test("updates the entry, restores it, and keeps its scope though the proposal's is wider", () => {
    const memory = new Memory();
    const id = memory.move({ type: 'demote', id: memory.file('old', { scope: 'user' }), reason: 'Stale' });
    memory.file('new', { replaces: id, scope: 'team', agent_id: 'editor' });
    expect(memory.recall()).toMatchObject([{ id, text: 'new', scope: 'user', source: { agent_id: 'editor' } }]);
  });

  test.each<[string, Partial<MemoryFiling>, Partial<MemoryFiling>]>([
    ['is unknown', {}, { replaces: 'nothing' }],
    ["is another user's", { scope: 'user', user: 'bob' }, { scope: 'user' }],
    ["is another session's", { scope: 'session', session_id: 'two' }, {}],
    ['is found by more than the new text should be', {}, { scope: 'user' }],
  ])('makes a new entry if the old one %s', (_, old, proposal) => {
    const memory = new Memory();
    const id = memory.file('old', old);
    const next = memory.file('new', { replaces: id, ...proposal });
    expect([memory.view(id), memory.view(next)]).toMatchObject([
      { text: 'old', version: 1 },
      { text: 'new', scope: proposal.scope ?? 'team' },
    ]);
  });

  test('makes a new entry, no wider, if the old one is retired', () => {
    const memory = new Memory();
    const id = memory.move({ type: 'retire', id: memory.file('old', { scope: 'user' }), reason: 'Over' });
    const next = memory.file('new', { replaces: id });
    expect([memory.view(id), memory.view(next)]).toMatchObject([{ text: 'old' }, { text: 'new', user: 'alice' }]);
  });
});

describe('a withdrawal', () => {
  test('demotes the entry until another result says the same', () => {
    const memory = new Memory();
    const id = memory.file('claim', { proposal_id: 'first' });
    memory.withdraw('first');
    expect([memory.view(id)?.status, memory.texts()]).toEqual(['demoted', []]);
    memory.file('claim', { version: 2 });
    expect(memory.recall()).toMatchObject([{ id, source: { version: 2 } }]);
  });

  test('leaves an entry whose text has changed since', () => {
    const memory = new Memory();
    memory.file('new', { replaces: memory.file('old', { proposal_id: 'first' }) });
    expect([memory.withdraw('first'), memory.texts()]).toEqual(['', ['new']]);
  });

  test('leaves an entry that a person or another result still vouches for', () => {
    const memory = new Memory();
    memory.move({ type: 'add', text: 'known' });
    memory.file('known', { proposal_id: 'echo' });
    memory.file('claim', { proposal_id: 'first' });
    memory.file('claim', { proposal_id: 'second', agent_id: 'checker' });
    for (const proposal of ['echo', 'first']) memory.withdraw(proposal);
    expect(memory.recall()).toMatchObject([{ source: { agent_id: 'checker' } }, { source: { user: 'alice' } }]);
    memory.withdraw('second');
    expect(memory.texts()).toEqual(['known']);
  });

  test('does not reopen a retired entry', () => {
    const memory = new Memory();
    const id = memory.move({ type: 'retire', id: memory.file('claim', { proposal_id: 'first' }), reason: 'Wrong' });
    memory.withdraw('first');
    expect(memory.view(id)?.status).toBe('retired');
  });
});

test("a full memory gives up what is expired, retired, demoted and then agents' oldest, but no entry of a person", () => {
  const memory = new Memory();
  const own = memory.move({ type: 'add', text: 'own' });
  const [older, newer] = [memory.file('older'), memory.file('newer')];
  const demoted = memory.move({ type: 'demote', id: memory.file('demoted'), reason: 'Doubtful' });
  const retired = memory.move({ type: 'retire', id: memory.file('retired'), reason: 'Wrong' });
  const expired = memory.move({ type: 'add', text: 'expired', expires_in: '1ms' });
  while (memory.entries.size < MAX_ENTRIES) memory.move({ type: 'add', text: String(memory.now) });

  for (const id of [expired, retired, demoted, older, newer]) {
    expect(memory.entries.has(id)).toBe(true);
    memory.move({ type: 'add', text: String(memory.now) });
    expect([memory.entries.has(id), memory.entries.size]).toEqual([false, MAX_ENTRIES]);
  }
  expect(() => memory.file('one more')).toThrow(/full with 1000 entries/);
  expect(memory.file('own')).toBe(own);
});

test('one user cannot fill the memory with entries that others do not see', () => {
  const memory = new Memory();
  const add = (by: Bearer) => memory.move({ type: 'add', scope: 'user', text: String(memory.now) }, by);
  while (memory.entries.size < MAX_OWN_ENTRIES) add(ALICE);
  expect(() => add(ALICE)).toThrow(/100 entries of their own/);
  expect(memory.view(add(BOB))?.user).toBe('bob');
});

describe('finding', () => {
  test('a run gets the best matches up to its limit, and no more than fits one value', () => {
    const memory = new Memory();
    for (const text of ['red apple', 'red', 'green']) memory.file(text);
    expect(memory.texts({ query: 'apple red', limit: 1 })).toEqual(['red apple']);
    for (const n of range(1, 9)) memory.file(String(n).padEnd(MAX_MEMORY_TEXT, '\0'));
    expect(memory.recall()).toHaveLength(5);
    expect(jsonBytes(memory.recall())).toBeLessThan(MAX_VALUE_BYTES);
  });

  test('pages neither skip nor repeat when entries come and go between them', () => {
    const memory = new Memory();
    const ids = range(1, 4).map((n) => memory.file(`note ${n}`, { at: 1 }));
    const first = memory.search({ limit: 2 });
    for (const { id } of first.items) memory.entries.delete(id);
    memory.file('late', { at: 2 });
    const second = memory.search({ limit: 2, cursor: first.next_cursor ?? '' });
    expect([[...first.items, ...second.items].map(({ id }) => id), second.next_cursor]).toEqual([ids, null]);
  });
});
