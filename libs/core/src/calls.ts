import { assertFits, keyOf, MAX_SESSION_STATE_BYTES, Refusal, sessionField } from '#contracts';
import type { Call, CallOf, EndCommand, JournalPage, ReportCommand, TaskRecord } from '#contracts';
import { delegate } from './delegation.js';
import type { Draft } from './draft.js';
import { fence } from './fencing.js';
import { isAnswered, journalPage, record } from './journal.js';
import { ask } from './questions.js';
import { acceptChild, reworkChild } from './review.js';
import { sleep } from './timers.js';

export function report(d: Draft, command: ReportCommand): JournalPage | Refusal {
  const refusal = fence(d, command);
  if (refusal) return refusal;
  if (command.calls.length > 0 || command.output) takeProgress(d, d.edit(command.task_id), command);
  return journalPage(d, d.read(command.task_id), command.seen);
}

/** Takes a worker's output and calls. Taking them a second time changes nothing. */
export function takeProgress(d: Draft, task: TaskRecord, command: ReportCommand | EndCommand): void {
  const { output, calls, reached } = command;
  const emitted = task.turn?.emitted ?? 0;
  const texts = output?.texts.slice(Math.max(0, emitted - output.first)) ?? [];
  for (const text of texts) d.announce(task, { type: 'output', text });
  if (task.turn && output && texts.length > 0)
    task.turn = { ...task.turn, emitted: output.first + output.texts.length };

  const suspends = command.type === 'end' && command.ending.as === 'suspended';
  if (suspends || calls.some((call) => call.kind === 'step')) {
    task.journal = { ...task.journal, replayed: Math.max(reached, task.journal.replayed ?? 0) };
  }

  for (const call of calls) {
    const key = keyOf(call);
    if (isAnswered(d, task, key)) continue;
    try {
      perform(d, task, call, key);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // The handler gets the refusal as an error, in this turn and in every replay.
      const { name, code, message } = error;
      record(d, task, { key, error: { name, code, message, retryable: false }, redo: true });
    }
    d.settle();
  }
}

/** Each of these checks all that it needs before it changes anything. */
function perform(d: Draft, task: TaskRecord, call: Call, key: string): void {
  switch (call.kind) {
    case 'step':
      record(d, task, call.error ? { key, error: call.error, redo: true } : { key, value: call.value });
      break;
    case 'delegate':
      delegate(d, task, call);
      break;
    case 'accept':
      acceptChild(d, task, call);
      record(d, task, { key });
      break;
    case 'rework':
      reworkChild(d, task, call);
      break;
    case 'ask':
      ask(d, task, call, key);
      break;
    case 'sleep':
      sleep(d, task, call.millis, key);
      break;
    case 'history':
      record(d, task, { key, value: call.value });
      break;
    case 'get':
      record(d, task, { key, value: new Map(d.session.get(sessionField.state)).get(call.name) });
      break;
    case 'set':
      setSessionState(d, call);
      record(d, task, { key });
  }
}

function setSessionState(d: Draft, { name, value }: CallOf<'set'>): void {
  const state = new Map(d.session.get(sessionField.state));
  if (value === undefined) state.delete(name);
  else state.set(name, value);
  assertFits([...state], "The session's state", MAX_SESSION_STATE_BYTES);
  d.session.put(sessionField.state, [...state]);
}
