import { stripVTControlCharacters } from 'node:util';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import picocolors from 'picocolors';
import stringWidth from 'string-width';
import { range, TASK_STATES, type EventBody, type StateChange, type TaskEvent } from '#contracts';
import type { TaskState } from '#sdk';
import { draw, type Canvas } from './draw.js';
import { plainLines } from './plain.js';
import { Tree } from './tree.js';

const HOSTILE = 'a\x1b[2J\x1b]0;title\x07\x9b31m\x08\u202eb';

function scene() {
  const tree = new Tree({ task_id: 'root', capability: 'brief', executor: 'editor', state: 'waiting' });
  const log: string[] = [];
  const tell = (task_id: string, body: EventBody) => {
    const event = { ...body, task_id } as TaskEvent;
    log.push(...plainLines(event, tree.apply(event)));
  };
  const become = (id: string, state: TaskState, more: Partial<StateChange> = {}) =>
    tell(id, { type: `task.${state}`, state, name: id, parent_id: 'root', ...more });
  const frame = (canvas: Partial<Canvas> = {}) =>
    draw(tree.top, { rows: 24, columns: 80, colors: picocolors.createColors(false), ...canvas });
  return { tell, become, frame, log };
}

test('a small tree is drawn whole, with the latest output, reasons and open questions', () => {
  const { tell, become, frame } = scene();
  become('collect', 'accepted');
  become('write', 'running', { agent_id: 'writer' });
  tell('write', { type: 'output', text: 'first\n10%\r20%\n' });
  become('check', 'input_required', { parent_id: 'write' });
  tell('check', { type: 'question.asked', question_id: 'check.q1', question: 'Go?', schema: { type: 'boolean' } });
  become('post', 'failed', { reason: { code: 'max_retries', message: 'No route' } });
  expect(frame({ data: 'my mesh' })).toEqual([
    '○ brief (editor) waiting',
    '├─ ✓ collect accepted',
    '├─ ● write (writer) running  20%',
    '│  └─ ? check input_required',
    '└─ ✗ post failed  No route',
    '? write/check: Go? (yes | no)',
    "  handbrain answer check.q1 ANSWER --data 'my mesh'",
  ]);
});

test('a question goes once it is answered, or its task has ended', () => {
  const { tell, become, frame } = scene();
  for (const n of [1, 2]) tell('root', { type: 'question.asked', question_id: `root.q${n}`, question: `Ask ${n}` });
  tell('root', { type: 'question.answered', question_id: 'root.q1', by: 'admin' });
  expect(frame().slice(1)).toEqual(['? brief: Ask 2', '  handbrain answer root.q2 ANSWER']);
  become('root', 'canceled');
  expect(frame()).toEqual(['- brief (editor) canceled']);
});

test('a review and a halt are drawn with their commands, until the task moves on', () => {
  const { tell, become, frame, log } = scene();
  become('draft', 'submitted');
  tell('draft', { type: 'review.requested', version: 2, to: 'legal' });
  become('root', 'halted', { reason: { code: 'budget', message: 'Out of time', limit: 7_200_000, actual: 7_200_001 } });
  expect(frame().slice(2)).toEqual([
    '? brief: Out of time',
    '  handbrain resume root --budget 4h',
    '  handbrain cancel root',
    '? draft: version 2 is for legal to review',
    '  handbrain accept draft --version 2',
    '  handbrain rework draft REASON --version 2',
  ]);
  expect(log).toContain('draft: settle with: handbrain accept draft --version 2');
  expect(log).toContain('brief: settle with: handbrain resume root --budget 4h');
  become('root', 'waiting');
  become('draft', 'accepted');
  expect(frame()).toHaveLength(2);
});

test('of 2,000 children, the failed and running ones get the rows and the rest are counted', () => {
  const { become, frame } = scene();
  for (const n of range(1, 2000)) become(`part-${n}`, n <= 1500 ? 'accepted' : 'queued');
  become('part-1700', 'running');
  become('part-1900', 'failed');
  expect(frame({ rows: 5 })).toEqual([
    '○ brief (editor) waiting',
    '├─ · part-1501 queued',
    '├─ ● part-1700 running',
    '├─ ✗ part-1900 failed',
    '└─ 497 queued, 1500 accepted',
  ]);
});

test('a command is wrapped and not cut, and questions that do not fit are counted', () => {
  const { tell, frame } = scene();
  for (const n of range(1, 9)) tell('root', { type: 'question.asked', question_id: `root.q${n}`, question: 'Go?' });
  const lines = frame({ rows: 10, columns: 40, data: '/a/folder/with/a/rather/long/name' });
  expect(lines.join('')).toContain('handbrain answer root.q1 ANSWER --data /a/folder/with/a/rather/long/name');
  expect(lines.at(-1)).toContain('8 more');
});

test('a task whose first event was lost is still drawn', () => {
  const { tell, frame } = scene();
  tell('root-7', { type: 'output', text: 'still here' });
  expect(frame()[1]).toContain('root-7 queued  still here');
});

test('no control character from a name, output, error, question or reason is printed', () => {
  const { tell, become, frame, log } = scene();
  become('child', 'running', { name: HOSTILE, agent_id: HOSTILE });
  tell('child', { type: 'output', text: `${HOSTILE}\nbrief: completed` });
  tell('child', { type: 'run.ended', outcome: 'failed', error: HOSTILE });
  tell('child', { type: 'question.asked', question_id: 'child.q1', question: HOSTILE, schema: { enum: [HOSTILE] } });
  become('root', 'waiting', { reason: { code: 'x', message: HOSTILE } });
  expect([...frame(), ...log].join('')).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(log.slice(0, 4)).toEqual(['ab: running on ab', 'ab | ab', 'ab | brief: completed', 'ab: run failed: ab']);
});

test('any tree fits any window, and keeps its top line', () => {
  const text = fc.string({ unit: fc.constantFrom('a', ' ', '汉字汉字', '👩‍👩‍👧', '\t', '\n', '\x1b[1m'), maxLength: 40 });
  const child = fc.record({ parent: fc.nat(), state: fc.constantFrom(...TASK_STATES), text, asks: fc.boolean() });
  const window = fc.record({ rows: fc.integer({ min: 1, max: 40 }), columns: fc.integer({ min: 3, max: 120 }) });
  const property = fc.property(fc.array(child, { maxLength: 60, size: 'max' }), window, (children, size) => {
    const { tell, become, frame } = scene();
    children.forEach(({ parent, state, text, asks }, n) => {
      become(`t${n}`, state, { name: text, parent_id: n > 0 && parent % 2 ? `t${parent % n}` : 'root' });
      tell(`t${n}`, { type: 'output', text });
      if (asks) tell(`t${n}`, { type: 'question.asked', question_id: `t${n}.q1`, question: text });
    });
    const lines = frame({ ...size, colors: picocolors.createColors(true) });
    expect(lines.join('\n').split('\n').length).toBeLessThanOrEqual(size.rows);
    expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(size.columns);
    expect(stripVTControlCharacters(lines[0] ?? '')).toMatch(/^○/);
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});
