import { describe, expect, it } from '@jest/globals';
import type { SessionEvent } from '#contracts';
import { formatDuration, millisIn } from '../format.js';
import { commandLine } from './names.js';
import { scaleOf } from './scale.js';
import { MOST_CHARACTERS, MOST_PASSAGES, Transcript } from './transcript.js';

describe('a timeline', () => {
  it('is linear while no wait dwarfs the work', () => {
    const { at, folds } = scaleOf([60_000, 0, 20_000, 40_000, 80_000]);
    expect([at(0), at(20_000), at(80_000), folds]).toEqual([0, 0.25, 1, []]);
  });

  it('folds a long wait, so that the work on both sides can be seen', () => {
    const day = 86_400_000;
    const { at, folds } = scaleOf([0, 2000, day + 2000, day + 3000]);
    expect(folds).toEqual([{ from: 2000, to: day + 2000 }]);
    expect([0, 2000, day + 2000, day + 3000].map(at)).toEqual([0, 0.5, 0.75, 1]);
  });

  it('does not let an instant in the queue dwarf a long run', () => {
    expect(scaleOf([0, 30, 60_000]).at(30)).toBeLessThan(0.05);
  });

  it('can be of one instant, or of one wait', () => {
    expect(scaleOf([5, 5]).at(5)).toBe(0);
    expect(scaleOf([0, 60_000]).at(60_000)).toBeCloseTo(1);
  });
});

describe('a transcript', () => {
  const envelope = { cursor: '', message_id: '', timestamp: '', run_id: null, turn_id: null };
  const output = (task_id: string, text: string): SessionEvent => ({ ...envelope, type: 'output', task_id, text });
  const child = (task_id: string, parent_id: string): SessionEvent => ({
    ...envelope,
    type: 'task.queued',
    state: 'queued',
    task_id,
    parent_id,
  });
  function transcriptOf(events: SessionEvent[]) {
    const transcript = new Transcript('a', null);
    for (const event of events) transcript.add(event);
    return { cut: transcript.cut, texts: transcript.passages.map(({ text }) => text) };
  }

  it('has the output of a task and those below it, and of no other', () => {
    const events = [
      child('b', 'a'),
      child('c', 'root'),
      output('a', '1'),
      output('c', 'x'),
      output('a', '2'),
      output('b', '3'),
    ];
    expect(transcriptOf(events)).toEqual({ cut: false, texts: ['12', '3'] });
  });

  it('keeps the latest of too much text, or of too many passages', () => {
    const long = transcriptOf([output('a', 'x'.repeat(MOST_CHARACTERS)), output('a', 'end')]);
    expect(long).toEqual({ cut: true, texts: [`${'x'.repeat(MOST_CHARACTERS - 3)}end`] });
    const turns = Array.from({ length: MOST_PASSAGES + 2 }, (_, i) => output(i % 2 ? 'a' : 'b', String(i)));
    const { cut, texts } = transcriptOf([child('b', 'a'), ...turns]);
    expect([cut, texts.length, texts[0]]).toEqual([true, MOST_PASSAGES, '2']);
  });
});

it('quotes a command, so that no name in it is run', () => {
  expect(commandLine(['agents', 'resume', "it's $(x)"])).toBe(`handbrain agents resume 'it'\\''s $(x)'`);
});

it('writes and reads durations', () => {
  expect([420, 3250, 59_999, 3_600_000, 93_784_000].map(formatDuration)).toEqual([
    '420ms',
    '3.2s',
    '59s',
    '1h',
    '1d 2h',
  ]);
  expect(['500ms', '1h30m', '2 days 1.5 Hours'].map(millisIn)).toEqual([500, 5_400_000, 178_200_000]);
});
