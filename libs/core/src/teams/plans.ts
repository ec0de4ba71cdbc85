import {
  INPUT,
  isSettled,
  must,
  namesIn,
  needsOf,
  Refusal,
  refusalOr,
  spilledAt,
  spilledIn,
  teamOf,
  treeField,
} from '#contracts';
import type { PlanTask, Reason, Sources, TaskRecord, Terms } from '#contracts';
import { finish } from '../tasks/closing.js';
import { childNamed, createChild, type Child } from '../tasks/delegation.js';
import type { Draft } from '../draft.js';
import { revive } from '../turns/endings.js';
import { candidatesFor } from '../negotiation/candidates.js';
import { wishesFor } from '../negotiation/routing.js';
import { joinPackages } from '../negotiation/splitting.js';
import { denialsToCall, turnAway } from '../permissions/calling.js';
import { submit } from '../review/submission.js';
import { grants } from '../stop-conditions/limits.js';
import { become, hasEnded, termsOf } from '../tasks/tasks.js';
import { take } from './sources.js';
import { assertReviewers, innerTeam } from './topology.js';

type Task = Readonly<TaskRecord>;

const FOR_PLAN: Reason = { code: 'plan', message: 'Waiting for the tasks of its plan' };
const INHERITED = ['goal', 'scope', 'language', 'known_facts', 'pending_items', 'references'] as const;

const planOf = (d: Draft, task: Task): PlanTask[] => (task.planned && teamOf(d.tree, task)?.plan) ?? [];

function resultSources(d: Draft, task: Task): Sources {
  const plan = planOf(d, task);
  const needed = new Set(plan.flatMap(needsOf));
  const last = plan.map(({ name }) => name).filter((name) => !needed.has(name));
  const all = Object.fromEntries(last.map((name) => [name, name]));
  return teamOf(d.tree, task)?.result_from ?? (last.length === 1 ? String(last[0]) : all);
}

/** The tasks that a plan's result is taken from. */
export const resultTasksOf = (d: Draft, task: Task): Child[] =>
  task.planned ? namesIn(resultSources(d, task)).flatMap((name) => childNamed(d, task, name) ?? []) : [];

function termsFor(whole: Terms, planned: PlanTask): Terms {
  const { name, ...own } = planned;
  const inherited = INHERITED.filter((field) => own[field] === undefined && whole[field] !== undefined);
  const needs = needsOf(planned);
  return {
    ...Object.fromEntries(inherited.map((field) => [field, whole[field]])),
    ...own,
    depends_on: needs.length > 0 ? needs : undefined,
    input_from: own.input_from ?? (own.input === undefined ? INPUT : undefined),
    ...spilledAt(inherited.flatMap((field) => spilledIn(whole, field))),
  };
}

/** Refuses a plan that names someone who is not known, before any of its tasks has cost anything. */
export function assertStaffed(d: Draft, task: Task): void {
  for (const terms of planOf(d, task)) {
    try {
      assertReviewers(d, task, terms);
      const link = { parent_id: task.task_id, name: terms.name, round: task.round, nth: 0, digest: '' };
      if (terms.team !== undefined) innerTeam(d, task, terms.team, terms);
      const wishes = terms.team === undefined ? wishesFor(d, { task_id: '', link }, terms) : [];
      for (const found of wishes.map((wish) => candidatesFor(d.directory, wish)))
        if (found instanceof Refusal) throw found;
    } catch (error) {
      throw error instanceof Refusal
        ? new Refusal(error.code, `Task "${terms.name}" of the plan: ${error.message}`)
        : error;
    }
  }
}

/** Does what a leader's code would: delegates each task that is missing, and tries again those that have ended. */
export function lead(d: Draft, task: TaskRecord): void {
  const denial = task.children === 0 ? denialsToCall(d, task, termsOf(d, task))() : undefined;
  if (denial) {
    turnAway(d, task, denial);
    return;
  }
  const refusal = task.link && task.children === 0 ? refusalOr(() => assertStaffed(d, task)) : undefined;
  if (refusal instanceof Refusal) {
    finish(d, task, 'rejected', { code: refusal.code, message: refusal.message });
    return;
  }
  task.blocked = undefined;
  become(d, task, 'waiting', FOR_PLAN);
  for (const planned of planOf(d, task)) {
    const child = childNamed(d, task, planned.name);
    if (child && hasEnded(child)) revive(d, d.edit(child.task_id));
    if (!child && !createChild(d, task, { name: planned.name, task: termsFor(termsOf(d, task), planned), digest: '' }))
      break;
  }
  d.later(() => conclude(d, task.task_id));
}

/** Gives a task of a plan its input, once all that it depends on is accepted. */
export function fillInput(d: Draft, task: Child, sources: Sources): void {
  const planned = d.read(task.link.parent_id);
  const { spilled: before = [], ...terms } = termsOf(d, task);
  const { value: input, spilled } = take(d, planned, sources, 'input', terms.input);
  const others = before.filter((path) => !path.startsWith('input'));
  const input_tokens = sources === INPUT ? termsOf(d, planned).input_tokens : undefined;
  d.tree.put(treeField.spec(task.task_id), { ...terms, input, input_tokens, ...spilledAt([...others, ...spilled]) });
}

/** Submits once all of the plan is accepted, and fails as soon as a task of it ends without a result. */
export function conclude(d: Draft, taskId: string): void {
  if (d.read(taskId).reason?.code !== FOR_PLAN.code) return;
  const children = planOf(d, d.read(taskId)).map(({ name }) => childNamed(d, d.read(taskId), name));
  const ended = children.find((child) => child && hasEnded(child));
  if (ended) {
    const message = `Its task "${ended.link.name}" ended as ${ended.state}: ${ended.reason?.message ?? ''}`;
    finish(d, d.edit(taskId), 'failed', { code: 'plan_failed', message });
  } else if (children.every((child) => child && isSettled(child.state))) {
    deliver(d, d.edit(taskId));
  }
}

function deliver(d: Draft, task: TaskRecord): void {
  // It has no turn that a halt could hold.
  if (!grants(d, task, { max_rework: 0 })) return;
  const taken = refusalOr(() => take(d, task, resultSources(d, task), 'result'));
  if (taken instanceof Refusal) {
    finish(d, task, 'failed', { code: 'source_missing', message: taken.message });
    return;
  }
  const outputs = resultTasksOf(d, task).map(({ task_id }) => must(d.tree, treeField.output(task_id)));
  submit(d, task, joinPackages(outputs, taken.value, taken.spilled));
}
