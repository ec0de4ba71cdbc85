import type { Command } from 'commander';
import { isArtifactFault, isSettled, rootOf } from '#contracts';
import { HandbrainError, type Client, type Output, type Task } from '#sdk';
import { connect } from '../connection.js';
import { nameOf } from '../follow/tree.js';
import { answerCommand, commandLine, questionText, reviewText, settlingCommands } from '../terminal/hints.js';
import { table } from '../terminal/table.js';
import { safeJson, safeLine, safeValue } from '../terminal/text.js';
import { daily, type DailyOptions } from '../commands/daily.js';
import { listTasks, questionsOf, withDescendants } from '../commands/listing.js';
import { costText, limits, moves, permissions, reviews, revisions, unmet } from './record.js';

const MAX_CHILDREN_SHOWN = 20;

const indent = (text: string): string => text.replace(/^(?=.)/gm, '  ');
const section = (title: string, parts: string[]): string[] => (parts.length > 0 ? [[title, ...parts].join('\n')] : []);

function facts(task: Task): string {
  const rows = Object.entries({
    Task: task.task_id,
    Name: nameOf(task),
    State: task.state,
    Reason: task.reason && `${task.reason.message} (${task.reason.code})`,
    Goal: task.goal,
    Agent: task.executor,
    Reviewer: task.reviewer !== task.parent_id && [task.reviewer].flat().join(', '),
    Team: task.team,
    Parent: task.parent_id,
    Session: task.session_id,
    Created: task.created_at,
  });
  return rows.flatMap(([label, value]) => (value ? [label.padEnd(9) + safeLine(value)] : [])).join('\n');
}

function runs(task: Task): string[] {
  return task.runs.map((run) => {
    const { number, cause, agent_id, outcome, error, cost } = run;
    const line = `${number}. ${cause}, on ${safeLine(agent_id)}: ${outcome ?? 'under way'}${cost ? `, cost ${costText(cost)}` : ''}`;
    const details = [...permissions(run), ...(error ? [safeValue(error)] : [])];
    return indent([line, ...details.map((detail) => indent(` ${detail}`))].join('\n'));
  });
}

/** A lone acceptance tells no more than the runs do. */
function negotiations({ negotiations }: Task): string[] {
  if (negotiations.every(({ decision, estimate_ms }) => decision === 'accept' && estimate_ms === undefined)) return [];
  return negotiations.map(({ agent_id, capability, decision, reason, fields, estimate_ms }) => {
    const details = [fields?.join(', '), reason, estimate_ms !== undefined && `about ${estimate_ms} ms`].filter(
      Boolean,
    );
    return `  ${safeLine([`${agent_id}, ${capability}`, decision, ...details].join(': '))}`;
  });
}

function artifacts({ artifacts }: Task): string[] {
  return artifacts.map(({ name, version, size }) => `  ${safeLine(name)}, version ${version}: ${size} bytes`);
}

function confirmed({ confirmed_facts = [] }: Task): string[] {
  return confirmed_facts.map(
    ({ from, confirmed_by = '', result }) => `  ${safeLine(`${from} (${confirmed_by}): ${safeValue(result)}`)}`,
  );
}

/** Of many children, those that went wrong come first, then the open ones. */
function children(task: Task, tree: Task[], data?: string): string[] {
  const rank = ({ state }: Task): number => (state === 'failed' || state === 'rejected' ? 0 : isSettled(state) ? 2 : 1);
  const all = tree.filter(({ parent_id }) => parent_id === task.task_id);
  if (all.length === 0) return [];
  const shown = all.length > MAX_CHILDREN_SHOWN ? all.sort((a, b) => rank(a) - rank(b)) : all;
  const rows = shown
    .slice(0, MAX_CHILDREN_SHOWN)
    .map((child) => [child.task_id, child.state, nameOf(child), child.reason?.message ?? '']);
  const listAll = commandLine(['tasks', '--root', task.root_id, '--limit', String(tree.length)], data);
  return [
    table(rows, '  '),
    ...(all.length > rows.length ? [`  and ${all.length - rows.length} more: ${listAll}`] : []),
  ];
}

function result(
  { result, version, confidence, key_reasoning, sources, open_questions }: Output,
  stale?: true,
): string[] {
  const bullets = (items: unknown[]): string[] =>
    items.map((item) => `  - ${typeof item === 'string' ? safeLine(item) : safeJson(item)}`);
  const title = `Result (version ${version}${confidence === null ? '' : `, confidence ${confidence}`}${stale ? ', stale' : ''})`;
  return [
    ...section(title, [indent(safeValue(result))]),
    ...section('Key reasoning', bullets(key_reasoning)),
    ...section('Sources', bullets(sources)),
    ...section('Left open', bullets(open_questions)),
  ];
}

function toReview(tree: Task[], data?: string): string[] {
  return tree.flatMap(({ task_id, review_request: review }) => {
    if (!review) return [];
    const commands = settlingCommands({ ...review, task_id, kind: 'review' }, data);
    return [`  ${task_id}: ${reviewText(review)}`, ...commands.map((command) => `    ${command}`)];
  });
}

function halt({ task_id, state, reason, updated_at }: Task, data?: string): string[] {
  return state === 'halted' && reason
    ? settlingCommands({ task_id, kind: 'halt', reason, created_at: updated_at }, data).map(indent)
    : [];
}

function describe(task: Task, tree: Task[], data?: string): string {
  const questions = questionsOf(tree).map((open) => `  ${questionText(open)}\n    ${answerCommand(open, data)}`);
  return [
    facts(task),
    ...section('Limits', limits(task)),
    ...section('Negotiations', negotiations(task)),
    ...section('Runs', runs(task)),
    ...section('Children', children(task, tree, data)),
    ...section('Confirmed facts', confirmed(task)),
    ...section('Artifacts', artifacts(task)),
    ...(task.output ? result(task.output, task.stale) : []),
    ...section('Unmet criteria', unmet(task)),
    ...section('Reviews', reviews(task)),
    ...section('Revisions of the criteria', revisions(task)),
    ...section('Moves', moves(task)),
    ...section('Questions', questions),
    ...section('To review', toReview(tree, data)),
    ...section('Halted', halt(task, data)),
  ].join('\n\n');
}

/** A result that is missing or damaged is an error, but the rest of the record is still worth showing. */
async function withoutResult(client: Client, taskId: string, error: unknown): Promise<Task> {
  if (!(error instanceof HandbrainError && isArtifactFault(error))) throw error;
  const { items } = await listTasks(client, { root_id: rootOf(taskId) }, Infinity);
  const task = items.find(({ task_id }) => task_id === taskId);
  if (!task) throw error;
  console.error(`error: ${safeLine(error.message)}`);
  process.exitCode = 1;
  return task;
}

export function addShow(program: Command): void {
  daily(program, 'show', {
    description: "Show a task's state, limits, runs, children, result, reviews, moves and open questions",
    json: 'the task',
    examples: ['TASK'],
  })
    .argument('<task>', "the task's id")
    .action(async (taskId: string, { data, json }: DailyOptions) => {
      const client = await connect(data);
      const task = await client.get(taskId).catch((error: unknown) => withoutResult(client, taskId, error));
      console.log(json ? safeJson(task, 2) : describe(task, await withDescendants(client, task), data));
    });
}
