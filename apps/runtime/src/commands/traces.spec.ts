import { expect, test } from '@jest/globals';
import { range, recordsOf, treeField, type Command, type TaskRecord, type TraceContext } from '#contracts';
import type { Decision, TaskChange } from '#core';
import { withTraces } from './traces.js';

const [ROOT, CHILD] = ['0'.repeat(26), `${'0'.repeat(26)}-1`];
const span = (trace: string, id: number): TraceContext => ({
  traceparent: `00-${trace.repeat(32)}-${String(id).padStart(16, '0')}-01`,
});
const parent = span('a', 1);
const turn = { turn_id: `${ROOT}.r1.t1`, claim: { worker: 'ours' } };
const root = { task_id: ROOT, turns: 1, turn, journal: { length: 0 } } as TaskRecord;
const child = { task_id: CHILD, link: { parent_id: ROOT } } as TaskRecord;

/** What is stored for the root and the child after these commands, each of which makes the same changes. */
function after(command: object, tasks: TaskChange[], ...causes: TraceContext[]): unknown[] {
  const tree = new Map<string, unknown>([[treeField.trace(ROOT), { parent }]]);
  const decision = { tasks, tree: new Map() } as Partial<Decision> as Decision;
  for (const cause of causes) {
    const changed = withTraces(decision, recordsOf(tree), { task_id: ROOT, ...command } as Command, cause).tree;
    for (const [field, record] of changed) tree.set(field, record);
  }
  return [ROOT, CHILD].map((id) => tree.get(treeField.trace(id)));
}

const report = { type: 'report', turn_id: turn.turn_id, worker: 'ours' };
const delegation = [
  { before: root, after: root },
  { before: undefined, after: child },
];

test("a child goes under its delegator's turn, but a worker cannot move it to another trace", () => {
  const own = span('a', 2);
  expect(after(report, delegation, own)).toEqual([{ parent, previous: own.traceparent }, { parent: own }]);
  expect(after(report, delegation, span('b', 2))).toEqual([{ parent }, { parent }]);
});

test('a worker that has lost its claim leaves no link', () => {
  expect(after({ ...report, worker: 'former' }, delegation.slice(0, 1), span('a', 2))[0]).toEqual({ parent });
});

test('only the last few causes are kept', () => {
  const causes = range(1, 100).map((nth) => span('b', nth));
  const news = [{ before: root, after: { ...root, journal: { ...root.journal, length: 1 } } }];
  const woken_by = causes.slice(-16).map(({ traceparent }) => traceparent);
  expect(after({ type: 'message' }, news, ...causes)[0]).toEqual({ parent, woken_by });
});
