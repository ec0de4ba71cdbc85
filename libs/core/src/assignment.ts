import { HANDOFF_FIELDS, must, payloadView, rootOf, runId, treeField } from '#contracts';
import type { Assignment, Handoff, HandoffField, TaskRecord } from '#contracts';
import type { Draft } from './draft.js';
import { routeOf } from './turns.js';

/** A run's own view of the tree: its agreement and what was handed down, and nothing of any other run. */
export function assignmentFor(d: Draft, task: Readonly<TaskRecord>): Assignment {
  const { task_id, link, runs } = task;
  const { session_id, owner, team } = d.head;
  const { input = null, constraints, language, priority } = must(d.tree, treeField.spec(task_id));
  const { capability, environment } = routeOf(task);
  const handoff = handoffFor(d, task);
  return {
    task: {
      task_id,
      session_id,
      root_id: rootOf(task_id),
      parent_id: link?.parent_id ?? null,
      capability,
      environment,
      team: team?.name ?? null,
      transport: team?.transport,
      owner,
      goal: handoff.goal ?? undefined,
      scope: handoff.scope ?? undefined,
      constraints,
      language,
      priority,
    },
    run: { run_id: runId(task_id, runs.length), number: runs.length, cause: runs.at(-1)?.cause ?? task.cause },
    input,
    handoff,
    feedback: task.feedback ?? null,
    round: task.round,
  };
}

export function handoffFor(d: Draft, { task_id, link }: Readonly<TaskRecord>): Handoff {
  const spec = must(d.tree, treeField.spec(task_id));
  // Accepted results pass whole, so that a doubtful finding never looks certain downstream.
  const accepted = (link?.basis ?? []).map(({ task_id: id }) => ({
    from: d.read(id).link?.name,
    task_id: id,
    ...payloadView(must(d.tree, treeField.output(id))),
  }));
  const fields = (link && d.head.team?.handoff_fields) ?? HANDOFF_FIELDS;
  const passed = <T>(field: HandoffField, value: T): T | undefined => (fields.includes(field) ? value : undefined);
  return {
    goal: passed('goal', spec.goal) ?? null,
    scope: passed('goal', spec.scope) ?? null,
    known_facts: passed('known_facts', [...(spec.known_facts ?? []), ...accepted]) ?? [],
    pending_items:
      passed('pending_items', [...(spec.pending_items ?? []), ...accepted.flatMap((fact) => fact.open_questions)]) ??
      [],
    references: passed('references', spec.references) ?? [],
  };
}
