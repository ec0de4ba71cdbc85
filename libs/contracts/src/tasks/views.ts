import { logRef } from '../context/artifacts.js';
import { rootOf } from './ids.js';
import { intersectionOf } from '../access/intersection.js';
import type { Negotiation, NegotiationRecord } from '../directory/negotiation.js';
import { grantedTo, pinOf } from '../access/permissions.js';
import { must, range, standingOf, treeField } from '../stored/record-fields.js';
import type { Field, Records } from '../stored/record-fields.js';
import type { AccountRecord, OutputRecord, RunRecord, TaskRecord } from '../stored/records.js';
import { DEFAULT_LIMITS, type Usage } from './stop-conditions.js';
import type { ContextPackage, Fact, Output, Question, Run, Task } from './task.js';

// From stored records to what users see.

export const isoTime = (millis: number): string => new Date(millis).toISOString();

export const runId = (taskId: string, number: number): string => `${taskId}.r${number}`;

export function payloadView(record: ContextPackage): Required<ContextPackage> {
  const { result = null, confidence = null, key_reasoning = [], sources = [], open_questions = [] } = record;
  return { result, confidence, key_reasoning, sources, open_questions };
}

export function outputView(taskId: string, record: OutputRecord): Output {
  const { version, parts, spilled } = record;
  return { ...payloadView(record), context_ref: logRef(taskId), version, parts, spilled };
}

/** A fact that was confirmed again under its name replaces the earlier one. */
export const factsView = (facts: Fact[]): Fact[] => [...new Map(facts.map((fact) => [fact.from, fact])).values()];

export function negotiationView({ at, reason, ...rest }: NegotiationRecord): Negotiation {
  return { ...rest, reason: reason ?? null, timestamp: isoTime(at) };
}

export function questionView({ question_id, question, schema, about, permission }: Question): Question {
  return { question_id, question, schema, about, permission };
}

/** Where no answer was needed, the claim was the acceptance. */
export function negotiationsOf(task: Readonly<TaskRecord>): NegotiationRecord[] {
  const { negotiations = [], negotiated = 0, runs, assignee, route } = task;
  const first = runs[assignee?.runs ?? 0];
  if (!first || !route || negotiations.slice(negotiated).at(-1)?.decision === 'accept') return negotiations;
  const { agent_id, version: agent_version, started_at: at } = first;
  const claim = { agent_id, agent_version, capability: route.capability, decision: 'accept', at } as const;
  return [...negotiations, claim];
}

function runView(records: Records, { task_id, grants }: TaskRecord, run: RunRecord, number: number): Run {
  const { policy_version = null, terms } = pinOf(records.get(treeField.pins(task_id)), number, run.agent_id);
  return {
    run_id: runId(task_id, number),
    number,
    cause: run.cause,
    agent_id: run.agent_id,
    agent_version: run.version,
    outcome: run.outcome ?? null,
    error: run.error ?? null,
    policy_version,
    permissions: { ...intersectionOf(terms), granted: grantedTo(grants, number) },
    cost: run.cost ?? 0,
    started_at: isoTime(run.started_at),
    ended_at: run.ended_at === undefined ? null : isoTime(run.ended_at),
    ignored: run.ignored ?? [],
  };
}

function usageView({ millis, since, cost, tasks, runs }: AccountRecord): Usage {
  return { running_ms: millis, running_since: since === undefined ? undefined : isoTime(since), cost, tasks, runs };
}

/** What `taskView` reads beside the records of the tree, the task and its list of children. */
export const viewedFields = (taskId: string): Field<unknown>[] => [
  treeField.facts,
  treeField.spec(taskId),
  treeField.output(taskId),
  treeField.artifacts(taskId),
  treeField.account(taskId),
  treeField.trail(taskId),
  treeField.pins(taskId),
];

export function taskView(records: Records, taskId: string): Task {
  const tree = must(records, treeField.tree);
  const task = must(records, treeField.task(taskId));
  const output = records.get(treeField.output(taskId));
  const facts = task.link ? undefined : records.get(treeField.facts);
  const agents = [...new Set(task.runs.map((run) => run.agent_id))];
  const terms = must(records, treeField.spec(taskId));
  const account = records.get(treeField.account(taskId));
  const { reviews = [], revisions = [], moves = [] } = records.get(treeField.trail(taskId)) ?? {};
  const { state, reason = null } = standingOf(task);
  return {
    task_id: taskId,
    state,
    reason,
    ...terms,
    session_id: tree.session_id,
    root_id: rootOf(taskId),
    parent_id: task.link?.parent_id ?? null,
    name: task.link?.name ?? null,
    team: (task.team ?? tree.team)?.name ?? null,
    transport: tree.team?.transport,
    owner: tree.owner,
    executor: task.route?.agent_id ?? null,
    reviewer: terms.reviewer ?? task.link?.parent_id ?? null,
    participants: [tree.owner, ...(task.people ?? []), ...agents],
    output: output ? outputView(taskId, output) : null,
    stale: task.stale,
    unmet: task.unmet,
    limits: account && (task.link ? account.limits : { ...DEFAULT_LIMITS, ...account.limits }),
    usage: account && usageView(account),
    reviews,
    revisions,
    moves,
    runs: task.runs.map((run, i) => runView(records, task, run, i + 1)),
    negotiations: negotiationsOf(task).map(negotiationView),
    questions: (task.questions ?? []).map(questionView),
    review_request: task.review && { version: task.version, to: task.review.to },
    children: range(1, task.children).map((nth) => must(records, treeField.child(taskId, nth))),
    artifacts: records.get(treeField.artifacts(taskId)) ?? [],
    confirmed_facts: facts && factsView(facts),
    created_at: isoTime(task.created_at),
    updated_at: isoTime(task.updated_at),
  };
}
