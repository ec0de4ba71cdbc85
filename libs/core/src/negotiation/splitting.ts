import { isSettled, joinLists, must, Refusal, rootOf, spilledAt, treeField } from '#contracts';
import type { Link, OutputRecord, Reason, TaskRecord, Terms, Verdict } from '#contracts';
import { finish } from '../tasks/closing.js';
import { addChild, start } from '../tasks/delegation.js';
import type { Draft } from '../draft.js';
import { revive } from '../turns/endings.js';
import { submit, type Submission } from '../review/submission.js';
import { hold } from '../stop-conditions/halting.js';
import { allows } from '../stop-conditions/limits.js';
import { become, childrenOf } from '../tasks/tasks.js';
import { match } from './matching.js';
import { note, passOn, reasonFor } from './offers.js';
import { routeOf } from './routing.js';

/** How often a part may be split again. */
const MAX_SPLITS = 8;
export const FOR_PARTS: Reason = { code: 'split', message: 'It was split, and waits for its parts' };

export const partsOf = (d: Draft, task: Readonly<TaskRecord>): Readonly<TaskRecord>[] =>
  task.split ? childrenOf(d, task).filter(({ link }) => link?.splitters && link.round === task.round) : [];

/** The task as its delegator knows it. */
export const wholeOf = (d: Draft, task: Readonly<TaskRecord>): Readonly<TaskRecord> =>
  task.link?.splitters ? wholeOf(d, d.read(task.link.parent_id)) : task;

/** The terms of a part are those of the whole, but for what the part says itself. */
function termsOfPart(whole: Terms, part: Terms): Terms {
  const { team, session_id, sign_off, inbox, stop_conditions, depends_on, review, agent, ...others } = whole;
  const { input, input_from, input_tokens, supplied, spilled = [], ...shared } = others;
  const paths = [...spilled.filter((path) => !path.startsWith('input') && !(path in part)), ...(part.spilled ?? [])];
  return { ...shared, ...part, spilled: paths.length > 0 ? paths : undefined };
}

/** Makes two tasks of one. The whole keeps its place with its delegator, who thus gets both results. */
export function split(d: Draft, task: TaskRecord, verdict: Verdict, [own, rest]: [Terms, Terms]): void {
  const route = routeOf(task);
  const { agent_id, capability } = route;
  const whole = must(d.tree, treeField.spec(task.task_id));
  const { basis, facts, splitters: above = [] } = task.link ?? {};
  const linkOf = (name: string): Link => {
    const splitters = [...above, agent_id];
    return { parent_id: task.task_id, name, round: task.round, nth: 0, digest: '', basis, facts, splitters };
  };
  const forOthers = {
    ...termsOfPart(whole, rest),
    capability: rest.capability ?? (rest.agent ? undefined : capability),
  };

  const obstacle = above.length < MAX_SPLITS ? whyNot(d, task, linkOf('rest'), forOthers) : 'It was split too often';
  if (obstacle !== undefined) {
    const reason = `It would do only a part, and nobody the rest (${obstacle})`;
    passOn(d, task, { decision: 'decline', code: 'declined', reason });
    return;
  }
  // Once it is resumed, the offer is made again.
  if (!allows(d, task, { max_tasks: 2 })) {
    hold(d, task);
    return;
  }
  note(d, task, verdict);
  task.turn = undefined;
  task.split = true;
  become(d, task, 'waiting', FOR_PARTS);
  const part = addChild(d, task, { ...termsOfPart(whole, own), agent: agent_id, capability }, linkOf('part'));
  part.route = route;
  note(d, part, { decision: 'accept' });
  start(d, part);
  start(d, addChild(d, task, forOthers, linkOf('rest')));
}

function whyNot(d: Draft, { task_id, team }: TaskRecord, link: Link, terms: Terms): string | undefined {
  const found = match(d, { task_id: rootOf(task_id), team, link, event: 0 }, terms);
  if (found instanceof Refusal) return found.message;
  return found.route ? undefined : reasonFor(found.unfit).message;
}

/** Goes on with a split task that had ended. A part that has its result keeps it. */
export function resumeParts(d: Draft, task: TaskRecord): void {
  become(d, task, 'waiting', FOR_PARTS);
  for (const { task_id } of partsOf(d, task)) {
    if (task.state === 'waiting' && isSettled(d.read(task_id).state)) revive(d, d.edit(task_id));
  }
  d.later(() => gather(d, task.task_id));
}

/** Submits once both parts have, and fails as soon as one ends without a result. */
export function gather(d: Draft, taskId: string): void {
  if (d.read(taskId).reason?.code !== FOR_PARTS.code) return;
  const parts = partsOf(d, d.read(taskId));
  const ended = parts.find(({ state }) => isSettled(state));
  if (ended) {
    const message = `Its part ${ended.task_id} ended as ${ended.state}: ${ended.reason?.message ?? ''}`;
    finish(d, d.edit(taskId), 'failed', { code: 'part_ended', message });
  } else if (parts.every(({ state, fetch_at }) => state === 'submitted' && fetch_at === undefined)) {
    submit(d, d.edit(taskId), joined(parts.map(({ task_id }) => [task_id, must(d.tree, treeField.output(task_id))])));
  }
}

/** One flat list of results. */
function joined(outputs: [string, OutputRecord][]): Submission {
  const pieces = outputs.flatMap(([task_id, { parts, result, agent_id, spilled = [] }]) =>
    parts
      ? parts.map((part, i) => ({ part, result: (result as unknown[])[i], far: spilled.includes(`result/${i}`) }))
      : { part: { task_id, agent_id }, result, far: spilled.includes('result') },
  );
  const results = pieces.map(({ result }) => result ?? null);
  const paths = pieces.flatMap(({ far }, i) => (far ? `result/${i}` : []));
  const payloads = outputs.map(([, output]) => output);
  return { ...joinPackages(payloads, results, paths), parts: pieces.map(({ part }) => part) };
}

/** A package for a result that is made of others. It is no surer than the least sure of them. */
export function joinPackages(payloads: OutputRecord[], result: unknown, spilled: string[]): Submission {
  const stated = payloads.flatMap(({ confidence }) => confidence ?? []);
  const whole: Submission = { result, confidence: stated.length > 0 ? Math.min(...stated) : null };
  const paths = [...spilled];
  for (const list of ['key_reasoning', 'sources', 'open_questions'] as const) {
    const { items, places } = joinLists(list, payloads);
    whole[list] = items;
    paths.push(...places.map((place) => `${list}/${place}`));
  }
  return { ...whole, ...spilledAt(paths) };
}
