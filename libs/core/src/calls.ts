import { assertFits, keyOf, MAX_SESSION_STATE_BYTES, Refusal, searchAgents, sessionField } from '#contracts';
import type {
  AgentListing,
  AgentQuery,
  Call,
  CallOf,
  EndCommand,
  Entry,
  JournalPage,
  ReportCommand,
  TaskRecord,
} from '#contracts';
import { addArtifact, locate, logPage } from './context/artifacts.js';
import { confirmAsLeader, factsPage } from './context/facts.js';
import { propose } from './context/memory.js';
import { delegate } from './delegation.js';
import type { Draft } from './draft.js';
import { fence, staleClaim } from './fencing.js';
import { isAnswered, journalPage, record } from './journal.js';
import { admits } from './negotiation/candidates.js';
import { supply } from './negotiation/needs.js';
import { isOnOffer } from './negotiation/offers.js';
import { routeOf, teamFor } from './negotiation/routing.js';
import { ask } from './questions.js';
import { acceptChild, reworkChild } from './review.js';
import { sleep } from './timers.js';

export function report(d: Draft, command: ReportCommand): JournalPage | Refusal {
  const refusal = fence(d, command);
  if (refusal) return refusal;
  if (isOnOffer(d.read(command.task_id))) return staleClaim(command.turn_id);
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
  if (suspends || calls.some(({ kind }) => kind === 'step' || kind === 'artifact')) {
    task.journal = { ...task.journal, replayed: Math.max(reached, task.journal.replayed ?? 0) };
  }

  for (const call of calls) {
    const key = keyOf(call);
    if (isAnswered(d, task, key)) continue;
    try {
      const answer = perform(d, task, call, key);
      if (answer) record(d, task, { key, ...answer });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // The handler gets the refusal as an error, in this turn and in every replay.
      const { name, code, message } = error;
      record(d, task, { key, error: { name, code, message, retryable: false }, redo: true });
    }
    d.settle();
  }
}

/** Gives the call's answer, if it has one at once. Each case checks all that it needs before any change. */
function perform(d: Draft, task: TaskRecord, call: Call, key: string): Omit<Entry, 'position' | 'key'> | undefined {
  if ('error' in call && call.error) return { error: call.error, redo: true };
  switch (call.kind) {
    case 'step':
    case 'history':
      return { value: call.value, spilled: call.spilled };
    case 'recall':
      return { value: call.value };
    case 'get':
      return { value: new Map(d.session.get(sessionField.state)).get(call.name) };
    case 'artifact':
      return { value: call.value && addArtifact(d, task, call.as, call.value) };
    case 'locate':
      return { value: locate(d, task, call) };
    case 'log':
      return logPage(d, task, call);
    case 'facts':
      return factsPage(d, task, call.after);
    case 'discover':
      return { value: discover(d, task, call.query) };
    case 'accept':
      acceptChild(d, task, call);
      return {};
    case 'set':
      setSessionState(d, call);
      return {};
    case 'confirm':
      confirmAsLeader(d, task, call.name, call.value);
      return {};
    case 'propose':
      propose(d, task, call.proposal);
      return {};
    case 'delegate':
      delegate(d, task, call);
      return undefined;
    case 'rework':
      reworkChild(d, task, call);
      return undefined;
    case 'supply':
      supply(d, task, call);
      return undefined;
    case 'ask':
      ask(d, task, call, key);
      return undefined;
    case 'sleep':
      sleep(d, task, call.millis, key);
      return undefined;
  }
}

/** The current versions of the agents that the run could delegate to. */
function discover(d: Draft, task: Readonly<TaskRecord>, query: AgentQuery): AgentListing[] {
  const { agent_id, environment } = routeOf(task);
  const team = teamFor(d, agent_id);
  const allowed = d.directory.agents.filter((entry) => admits(team, entry));
  const found = searchAgents(allowed, { environment, ...query }).filter(({ current }) => current);
  assertFits(found, 'The list of agents that fit this query');
  return found;
}

function setSessionState(d: Draft, { name, value }: CallOf<'set'>): void {
  const state = new Map(d.session.get(sessionField.state));
  if (value === undefined) state.delete(name);
  else state.set(name, value);
  assertFits([...state], "The session's state", MAX_SESSION_STATE_BYTES);
  d.session.put(sessionField.state, [...state]);
}
