import {
  CONTEXT_CAP,
  factsView,
  HANDOFF_FIELDS,
  joinLists,
  must,
  payloadView,
  rootOf,
  runId,
  spilledAt,
  spilledIn,
  spilledUnder,
  teamOf,
  treeField,
} from '#contracts';
import type { Assignment, Citation, Handoff, HandoffField, TaskRecord } from '#contracts';
import type { Draft } from '../draft.js';
import { routeOf } from '../negotiation/routing.js';
import { isGuarded } from '../permissions/terms.js';
import { hasLiveRun } from '../tasks/tasks.js';
import { leads } from '../teams/topology.js';
import { acceptedFacts } from './facts.js';

/** A run's own view of the tree: its agreement and what was handed down, and nothing of any other run. */
export function assignmentFor(d: Draft, task: Readonly<TaskRecord>): Assignment {
  const { task_id, link, runs } = task;
  const { session_id, owner, team } = d.head;
  const own = teamOf(d.tree, task);
  const terms = must(d.tree, treeField.spec(task_id));
  const { input = null, supplied, constraints, language, priority, acceptance, deliverables } = terms;
  const root = must(d.tree, treeField.spec(rootOf(task_id)));
  const { capability, environment } = routeOf(task);
  const { handoff, paths } = handoffFor(d, task);
  const previous = task.feedback === undefined ? undefined : d.tree.get(treeField.output(task_id));
  // An offer tells of the run that would start.
  const number = runs.length + Number(!hasLiveRun(task));
  return {
    task: {
      task_id,
      session_id,
      root_id: rootOf(task_id),
      parent_id: link?.parent_id ?? null,
      capability,
      environment,
      team: own?.name ?? null,
      leads: own && leads(task) ? true : undefined,
      transport: team?.transport,
      owner,
      constraints: link ? within(root.constraints, constraints) : constraints,
      language,
      priority: priority ?? root.priority,
      acceptance,
      deliverables,
    },
    run: { run_id: runId(task_id, number), number, cause: runs[number - 1]?.cause ?? task.cause },
    input,
    supplied,
    handoff,
    feedback: task.feedback ?? null,
    previous: previous && payloadView(previous),
    round: task.round,
    tree: d.head.after,
    context_cap: own?.context_cap ?? team?.context_cap ?? CONTEXT_CAP,
    // The run that an offer leads to has no pin yet.
    guarded: isGuarded(d, task) || !hasLiveRun(task) || undefined,
    ...spilledAt([
      ...spilledIn(terms, 'input'),
      ...spilledUnder('previous', previous ?? {}),
      ...paths.map((path) => `handoff/${path}`),
    ]),
  };
}

const hasFields = (value: unknown): value is object => typeof value === 'object' && !Array.isArray(value);

/** A tree has one set of constraints. A delegator can add to them, but not take any away. */
function within(tree: unknown, own: unknown): unknown {
  if (tree === undefined || own === undefined || JSON.stringify(tree) === JSON.stringify(own)) return tree ?? own;
  return hasFields(tree) && hasFields(own) ? { ...own, ...tree } : [tree, own].flat();
}

export const isHandedDown = (d: Draft, { link }: Readonly<TaskRecord>, field: HandoffField): boolean =>
  ((link && teamOf(d.tree, d.read(link.parent_id))?.handoff_fields) ?? HANDOFF_FIELDS).includes(field);

/** A plan has no run, so it hands on what it started from. */
function basisOf(d: Draft, { link }: Readonly<TaskRecord>): Citation[] {
  const parent = link && d.read(link.parent_id);
  return [...(parent?.planned && !link?.reviews ? basisOf(d, parent) : []), ...(link?.basis ?? [])];
}

/** With the paths in it that are spilled. */
export function handoffFor(d: Draft, task: Readonly<TaskRecord>): { handoff: Handoff; paths: string[] } {
  const { task_id, link } = task;
  const terms = must(d.tree, treeField.spec(task_id));
  const confirmed = link?.facts ? factsView(must(d.tree, treeField.facts).slice(0, link.facts)) : [];
  const basis = basisOf(d, task);
  const { facts, paths } = acceptedFacts(d, [...(terms.known_facts ?? []), ...confirmed], basis);
  const outputs = basis.map(({ task_id: id }) => must(d.tree, treeField.output(id)));
  const open = joinLists('open_questions', [{ open_questions: terms.pending_items }, ...outputs]);
  const passed = <T>(field: HandoffField, value: T): T | undefined =>
    isHandedDown(d, task, field) ? value : undefined;
  return {
    handoff: {
      goal: passed('goal', terms.goal) ?? null,
      scope: passed('goal', terms.scope) ?? null,
      known_facts: passed('known_facts', facts) ?? [],
      pending_items: passed('pending_items', open.items) ?? [],
      references: passed('references', terms.references) ?? [],
    },
    paths: [
      ...(passed('goal', terms.spilled)?.filter((path) => !path.startsWith('input')) ?? []),
      ...(passed('known_facts', paths)?.map((path) => `known_facts/${path}`) ?? []),
      ...(passed('pending_items', open.places)?.map((place) => `pending_items/${place}`) ?? []),
    ],
  };
}
