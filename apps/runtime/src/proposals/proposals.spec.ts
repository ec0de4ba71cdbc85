import { expect, test } from '@jest/globals';
import { proposalOf } from './index.js';

const turn = { task_id: 'a'.repeat(26), turn_id: `${'a'.repeat(26)}.r1.t1`, seen: 0, reached: 0 };
const calling = (call: object) => ({ type: 'report', ...turn, calls: [{ name: 'a', ...call }] });
const submitting = (payload: object) => ({
  type: 'end',
  ...turn,
  calls: [],
  ending: { as: 'submitted', package: payload },
});
const delegating = (task: object) => calling({ kind: 'delegate', digest: 'd', task: { agent: 'a', ...task } });

test.each([
  [
    'nested more than 256',
    calling({ kind: 'step', value: JSON.parse('['.repeat(50_000) + ']'.repeat(50_000)) as unknown }),
  ],
  ['limit of 262144', calling({ kind: 'step', value: 'x'.repeat(300_000) })],
  ['limit of 32768', calling({ kind: 'send', to: 'parent', value: 'x'.repeat(40_000) })],
  ['limit of 262144', submitting({ result: 'x'.repeat(300_000) })],
  ['calls[0].name', calling({ kind: 'step', name: 'x'.repeat(2000) })],
  ['calls[0].kind', calling({ kind: 'constructor' })],
  ['calls[0].cost', calling({ kind: 'reserve', nth: 0, cost: -1 })],
  ['calls[0].millis', calling({ kind: 'sleep', millis: 1e300 })],
  ['calls[0].limit', calling({ kind: 'history', nth: 0, limit: 1e9 })],
  ['is not a duration', calling({ kind: 'ask', question: 'Now?', expires_in: 'soon' })],
  ['max_tasks', delegating({ stop_conditions: { max_tasks: -1 } })],
  ['unknown field "session_id"', delegating({ session_id: 'other' })],
  ['spilled', delegating({ spilled: ['__proto__/x'] })],
  ['spilled', submitting({ result: 1, spilled: ['constructor/prototype/x'] })],
])('a command that the SDK would not send is refused: %s', (cause, command) => {
  expect(() => proposalOf('w', command)).toThrow(cause);
});

test('a worker cannot add to its result what the rules would take for their own finding', () => {
  const sent = { ...submitting({ result: 1, inspection: { faults: [], covered: ['all'] } }), worker: 'another' };
  expect(proposalOf('w', sent)).toEqual({ ...submitting({ result: 1 }), worker: 'w' });
});

test('values pass as they are', () => {
  const value: unknown = JSON.parse('{"__proto__":{"a":null}}');
  for (const sent of [calling({ kind: 'step', value }), delegating({ input: value }), submitting({ result: value })])
    expect(JSON.stringify(proposalOf('w', sent))).toContain('{"__proto__":{"a":null}}');
});
