import { assertFits, factsView, isSettled, jsonBytes, MAX_VALUE_BYTES, must, payloadView } from '#contracts';
import { Refusal, rootOf, spilledAt, spilledUnder, treeField } from '#contracts';
import type { Citation, Entry, Fact, TaskRecord } from '#contracts';
import type { Draft } from '../draft.js';
import { routeOf } from '../negotiation/routing.js';
import { forbidden, lineageOf } from '../tasks/tasks.js';
import { isHandedDown } from './assignment.js';

/** Each task that starts later is handed all of them. */
const MAX_CONFIRMED_BYTES = 32 * 1024;

/** Adds accepted results to a list. They pass whole, so that a doubtful finding never looks certain downstream. */
export function acceptedFacts(d: Draft, before: unknown[], cited: Citation[]): { facts: unknown[]; paths: string[] } {
  const facts = [...before];
  const paths: string[] = [];
  for (const { task_id, version } of cited) {
    const output = d.tree.get(treeField.superseded(task_id, version)) ?? must(d.tree, treeField.output(task_id));
    paths.push(...spilledUnder(String(facts.length), output));
    facts.push({ from: d.read(task_id).link?.name ?? '', task_id, ...payloadView(output) } satisfies Fact);
  }
  return { facts, paths };
}

/** Whether no fact that a task was handed has been replaced since. */
export function factsStand(d: Draft, { link }: Readonly<TaskRecord>): boolean {
  const facts = d.tree.get(treeField.facts) ?? [];
  const now = new Map(facts.map(({ from, result }) => [from, JSON.stringify(result)]));
  return factsView(facts.slice(0, link?.facts ?? 0)).every(
    ({ from, result }) => now.get(from) === JSON.stringify(result),
  );
}

function confirm(d: Draft, fact: Fact): void {
  const facts = d.tree.get(treeField.facts) ?? [];
  if (JSON.stringify(facts.findLast(({ from }) => from === fact.from)) === JSON.stringify(fact)) return;
  assertFits([...facts, fact], "With this one, the list of the tree's confirmed facts", MAX_CONFIRMED_BYTES);
  d.tree.put(treeField.facts, [...facts, fact]);
}

export function confirmAsLeader(d: Draft, task: Readonly<TaskRecord>, name: string, result: unknown): void {
  if (task.link) {
    throw new Refusal('forbidden', "Only the tree's leader or a person confirms a fact. Return it in your result.");
  }
  confirm(d, { from: name, confirmed_by: routeOf(task).agent_id, result });
}

export function confirmAsPerson(d: Draft, taskId: string, user: string, result: unknown, name?: string): void {
  const root = d.read(rootOf(taskId));
  // A completed or failed root may yet be reworked or retried.
  if (isSettled(root.state) && !['completed', 'failed', 'rejected'].includes(root.state)) {
    throw forbidden(root, 'Nothing more will run in its tree.');
  }
  const from = name ?? `fact-${(d.tree.get(treeField.facts)?.length ?? 0) + 1}`;
  confirm(d, { from, confirmed_by: user, result });
}

/**
 * What a run may list: the confirmed facts, and the results that it or a task above it has accepted. How a sibling
 * came by its result is not among them. Where the team withholds known facts, only what it accepted itself is.
 */
export function factsPage(d: Draft, task: Readonly<TaskRecord>, after: number): Pick<Entry, 'value' | 'cites'> {
  const shared = isHandedDown(d, task, 'known_facts');
  const reviewers = new Map((shared ? lineageOf(d, task) : [task]).map(({ task_id, round }) => [task_id, round]));
  const last = d.tree.get(treeField.tally)?.children ?? 0;
  const cites: Citation[] = [];
  let through = after;
  for (let bytes = 0; through < last && bytes < MAX_VALUE_BYTES; through++) {
    const { task_id, state, link, version } = d.read(`${rootOf(task.task_id)}-${through + 1}`);
    if (state !== 'accepted' || !link || link.reviews || reviewers.get(link.parent_id) !== link.round) continue;
    cites.push({ task_id, version });
    bytes += jsonBytes(must(d.tree, treeField.output(task_id)));
  }
  const confirmed = shared && after === 0 ? factsView(d.tree.get(treeField.facts) ?? []) : [];
  return { value: { items: confirmed, next: through < last ? through : null }, cites };
}

/** A page of facts as its run is given it. The journal only cites the results, or each run would store them again. */
export function withCited(d: Draft, stored: Entry): Entry {
  if (!stored.cites) return stored;
  const { cites, ...entry } = stored;
  const page = entry.value as { items: Fact[] };
  const { facts, paths } = acceptedFacts(d, page.items, cites);
  return { ...entry, value: { ...page, items: facts }, ...spilledAt(paths.map((path) => `value/items/${path}`)) };
}
