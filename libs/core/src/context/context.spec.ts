import { describe, expect, test } from '@jest/globals';
import { range, type Call, type Command, type Fact, type JournalPage, type MemoryFiling, type Team } from '#contracts';
import type { Decision } from '../index.js';
import { acceptance, ByHand, delegation, rework } from '../simulation/by-hand.spec.support.js';

const confirm = (name: string, value: unknown): Call => ({ kind: 'confirm', name, value });
const log = (taskId: string): Call => ({ kind: 'log', name: taskId, nth: 0, after: 0 });

class Filing extends ByHand {
  readonly filings: MemoryFiling[] = [];

  constructor(team: Partial<Team> = {}) {
    super();
    this.directory.teams = [{ name: 'desk', ...team }];
  }

  override execute(command: Command): Decision {
    const decision = super.execute(command);
    this.filings.push(...decision.filings);
    return decision;
  }

  lead(calls: Call[], spec = {}): string {
    const root = this.create({ team: 'desk', capability: 'work', ...spec });
    this.turn(root, calls, { as: 'released' });
    return root;
  }

  listed(taskId: string, after = 0) {
    const nth = this.task(taskId).journal.length;
    this.call(taskId, { kind: 'facts', name: '', nth, after });
    this.claim(taskId);
    const page = this.send({ type: 'report', ...this.progress(taskId, []), seen: nth }) as JournalPage;
    return page.entries[0]?.value as { items: Fact[]; next: number | null };
  }
}

/** `done` is accepted, and so is its own child. `unreviewed` has only submitted, and `reader` is at work. */
function desk(team?: Partial<Team>) {
  const mesh = new Filing(team);
  const root = mesh.lead([
    confirm('date', 'March'),
    ...['done', 'unreviewed', 'reader'].map((name) => delegation(name)),
  ]);
  const [done = '', unreviewed = '', reader = ''] = mesh.view(root).children;
  mesh.turn(done, [delegation('inner')]);
  mesh.submit(mesh.child(done, 'inner'));
  mesh.turn(done, [acceptance('inner')], { as: 'submitted', package: { result: 1, confidence: 0.3 } });
  mesh.submit(unreviewed);
  mesh.call(root, acceptance('done'));
  return { mesh, root, done, reader };
}

describe('facts', () => {
  test("are what was confirmed or accepted above, and neither a sibling's draft nor its parts", () => {
    const { mesh, reader } = desk();
    expect(mesh.listed(reader).items).toMatchObject([
      { from: 'date', result: 'March', confirmed_by: expect.any(String) },
      { from: 'done', result: 1, confidence: 0.3 },
    ]);
  });

  test('stay with the leader where the team withholds known facts', () => {
    const { mesh, root, reader } = desk({ handoff_fields: ['goal'] });
    expect(mesh.claim(reader).assignment?.handoff.known_facts).toEqual([]);
    expect(mesh.listed(reader).items).toEqual([]);
    expect(mesh.listed(root).items).toHaveLength(2);
  });

  test('are confirmed by the leader or a person, and by no member', () => {
    const { mesh, root, reader } = desk();
    expect(mesh.call(reader, confirm('date', 'May')).error).toMatchObject({ code: 'forbidden' });
    mesh.move(reader, { type: 'confirm', name: 'date', fact: 'April' });
    expect(mesh.view(root).confirmed_facts).toEqual([{ from: 'date', confirmed_by: 'admin', result: 'April' }]);
    expect(mesh.call(root, confirm('long', 'x'.repeat(40_000))).error).toMatchObject({ code: 'too_large' });
  });

  test('are handed down as they stood when the task started, so that its replays agree', () => {
    const { mesh, root, reader } = desk();
    mesh.move(root, { type: 'confirm', name: 'date', fact: 'April' });
    mesh.turn(root, [delegation('late')]);
    expect(mesh.claim(reader).assignment?.handoff.known_facts).toMatchObject([{ result: 'March' }]);
    expect(mesh.claim(mesh.child(root, 'late')).assignment?.handoff.known_facts).toMatchObject([{ result: 'April' }]);
  });

  test('that were replaced have what rested on them done again, and new ones do not', () => {
    const mesh = new Filing();
    const root = mesh.lead([confirm('currency', 'EUR'), delegation('price')]);
    const first = mesh.child(root, 'price');
    mesh.submit(first);
    const again = (currency: string) => {
      mesh.turn(root, [acceptance('price'), confirm('tax', 7)], { as: 'submitted', package: { result: 1 } });
      mesh.move(root, { type: 'rework', reason: 'Again' });
      mesh.turn(root, [confirm('currency', currency), delegation('price')], { as: 'released' });
      return mesh.child(root, 'price');
    };
    expect(again('EUR')).toBe(first);
    expect(again('USD')).not.toBe(first);
  });

  test('come in pages, and none is left out', () => {
    const mesh = new Filing();
    const names = range(1, 12).map(String);
    const root = mesh.lead(names.map((name) => delegation(name)));
    for (const id of mesh.view(root).children) mesh.submit(id, { result: 'x'.repeat(30_000) });
    mesh.turn(
      root,
      names.map((name) => acceptance(name)),
      { as: 'released' },
    );
    const first = mesh.listed(root);
    const second = mesh.listed(root, first.next ?? 0);
    expect(JSON.stringify(mesh.lastAnswer(root)).length).toBeLessThan(1000);
    expect([first.items.length < 12, second.next]).toEqual([true, null]);
    expect([...first.items, ...second.items].map(({ from }) => from)).toEqual(names);
  });
});

test("a task's log is open to the tasks above it, and to no other", () => {
  const { mesh, root, done, reader } = desk();
  expect(mesh.call(root, log(done)).value).toMatchObject({ items: [{ key: 'delegate:"inner"' }, {}], next: null });
  for (const other of [root, done, `${root}-99`, mesh.create(), 'tree'])
    expect(mesh.call(reader, log(other))).toMatchObject({ error: { code: 'forbidden' } });
});

test("a tree's constraints reach every task, and a delegator can only add to them", () => {
  const mesh = new Filing();
  const own = [undefined, { words: 900, tone: 'dry' }, 'No jargon'];
  const root = mesh.lead(
    own.map((constraints, i) => delegation(String(i), { constraints })),
    { constraints: { words: 100 } },
  );
  expect(mesh.view(root).children.map((id) => mesh.claim(id).assignment?.task.constraints)).toEqual([
    { words: 100 },
    { words: 100, tone: 'dry' },
    [{ words: 100 }, 'No jargon'],
  ]);
});

describe('a proposal for memory', () => {
  const propose = (text: string): Call => ({ kind: 'propose', name: text, proposal: { text } });
  const submitWith = (mesh: Filing, id: string, text: string) =>
    mesh.turn(id, [propose(text)], { as: 'submitted', package: { result: 1, confidence: 0.8 } });

  test('is filed when its own version is accepted, and withdrawn if that is sent back', () => {
    const mesh = new Filing();
    const root = mesh.lead([delegation('part')]);
    const child = mesh.child(root, 'part');
    submitWith(mesh, child, 'Rough');
    mesh.turn(root, [rework('part')]);
    submitWith(mesh, child, 'Checked');
    expect(mesh.filings).toEqual([]);

    mesh.call(root, acceptance('part', 1));
    const source = { text: 'Checked', team: 'desk', task_id: child, version: 2, confidence: 0.8, accepted_by: root };
    expect(mesh.filings).toMatchObject([{ event: 'verified', ...source }]);
    mesh.turn(root, [rework('part', 2)]);
    expect(mesh.filings).toMatchObject([{}, { event: 'withdrawn', proposal_id: mesh.filings[0]?.proposal_id }]);
  });

  test('of a root waits for its sign-off, and needs a team', () => {
    const mesh = new Filing();
    const root = mesh.lead([]);
    submitWith(mesh, root, 'Known');
    expect(mesh.filings).toEqual([]);
    mesh.move(root, { type: 'accept' });
    expect(mesh.filings).toMatchObject([{ text: 'Known', accepted_by: 'admin' }]);
    expect(mesh.call(mesh.create(), propose('Alone')).error?.message).toContain('has none');
  });
});
