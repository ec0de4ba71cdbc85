import {
  assertFits,
  Denial,
  keyOf,
  MAX_SESSION_STATE_BYTES,
  MAX_STEPS,
  MAX_WAITS,
  Refusal,
  searchAgents,
  sessionField,
} from '#contracts';
import type {
  AgentListing,
  AgentQuery,
  Call,
  CallOf,
  EndCommand,
  JournalPage,
  ReportCommand,
  TaskRecord,
} from '#contracts';
import { finish } from '../tasks/closing.js';
import { addArtifact, locate, logPage } from '../context/artifacts.js';
import { confirmAsLeader, factsPage } from '../context/facts.js';
import { propose } from '../context/memory.js';
import { delegate } from '../tasks/delegation.js';
import type { Draft } from '../draft.js';
import { fence, staleClaim } from './fencing.js';
import { noteHandles } from './handles.js';
import { isAnswered, journalPage, record, type Answer } from './journal.js';
import { admits } from '../negotiation/candidates.js';
import { supply } from '../negotiation/needs.js';
import { isOnOffer } from '../negotiation/offers.js';
import { routeOf, teamFor } from '../negotiation/routing.js';
import { ask } from '../people/questions.js';
import { denialsToCall } from '../permissions/calling.js';
import { authorize } from '../permissions/grants.js';
import { ifPermitted, permittedOf } from '../permissions/uses.js';
import { acceptChild, reworkChild } from '../review/delegator.js';
import { noteProgress } from '../stop-conditions/accounts.js';
import { reserve, settle } from '../stop-conditions/cost.js';
import { hold, isPastGrace } from '../stop-conditions/halting.js';
import { endRun } from '../tasks/tasks.js';
import { handOver } from '../teams/assigning.js';
import { receive, send } from '../teams/messages.js';
import { sleep } from '../tasks/timers.js';

export function report(d: Draft, command: ReportCommand): JournalPage | Refusal {
  const refusal = fence(d, command);
  if (refusal) return refusal;
  if (isOnOffer(d.read(command.task_id))) return staleClaim(command.turn_id);
  const { task_id, turn_id, calls, output, seen } = command;
  if (calls.length > 0 || output) {
    const task = d.edit(task_id);
    const last = calls.length > 0 && isPastGrace(d, task);
    const taken = last ? { ...command, calls: calls.filter(({ kind }) => kind !== 'reserve') } : command;
    if (!takeProgress(d, task, taken)) return staleClaim(turn_id);
    if (last) {
      task.blocked = true;
      hold(d, task);
      return staleClaim(turn_id);
    }
  }
  return journalPage(d, d.read(task_id), seen);
}

/** Takes a worker's output and calls, which a second time changes nothing. Returns false if a call ended the turn. */
export function takeProgress(d: Draft, task: TaskRecord, command: ReportCommand | EndCommand): boolean {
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
    if (!isWithinLimits(d, task)) return false;
    if (call.kind === 'step') settle(d, task, call);
    if (call.kind === 'step') noteHandles(task, call);
    if (call.kind === 'step' || call.kind === 'artifact') noteProgress(d, task.task_id);
    try {
      const answer = ifPermitted(d, task, call, () => perform(d, task, call, key));
      if (answer) record(d, task, { key, ...answer });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // The handler gets the refusal as an error, in this turn and in every replay.
      const { name, code, message } = error;
      const term = error instanceof Denial ? error.term : undefined;
      record(d, task, { key, error: { name, code, message, term, retryable: false }, redo: true });
    }
    d.settle();
    if (task.turn?.turn_id !== command.turn_id) return false;
  }
  return true;
}

/** A handler could catch a refusal and go on, so past these its task fails. */
function isWithinLimits(d: Draft, task: TaskRecord): boolean {
  const { journal, questions = [], sleeps = [], receives = [], handles = [] } = task;
  const excess =
    journal.length - journal.round_start >= MAX_STEPS
      ? `made ${MAX_STEPS} steps and other calls`
      : questions.length + sleeps.length + receives.length + handles.length > MAX_WAITS &&
        `more than ${MAX_WAITS} questions, sleeps, receives and handles open`;
  if (!excess) return true;
  const message = `It has ${excess}, which is the limit of one task. Delegate parts of the work.`;
  endRun(d, task, 'failed', { message });
  finish(d, task, 'failed', { code: 'too_large', message });
  return false;
}

/** Gives the call's answer, if it has one at once. Each case checks all that it needs before any change. */
function perform(d: Draft, task: TaskRecord, call: Call, key: string): Answer | undefined {
  if ('error' in call && call.error) return { error: call.error, redo: true };

  switch (call.kind) {
    case 'step':
    case 'history':
      return { value: call.value, spilled: call.spilled };
    case 'reserve': {
      const value = reserve(d, task, call);
      return value && { value };
    }
    case 'use':
      return {};
    case 'permitted':
      return { value: permittedOf(d, task, call.permissions) };
    case 'authorize':
      return authorize(d, task, call, key);
    case 'receive': {
      const value = receive(d, task, call, key);
      return value === undefined ? undefined : { value };
    }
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
    case 'send':
      send(d, task, call);
      return {};
    case 'hand_over':
      handOver(d, task, call);
      return undefined;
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
  const { environment } = routeOf(task);
  const team = teamFor(d, task);
  const link = { parent_id: task.task_id, name: '', round: task.round, nth: 0, digest: '' };
  const denialOf = denialsToCall(d, { task_id: '', link, team: task.team }, {});
  const allowed = d.directory.agents.filter((entry) => admits(team, entry) && !denialOf(entry.agent_id));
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
