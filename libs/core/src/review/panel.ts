import { isSettled, must, payloadView, REVIEW, spilledAt, spilledIn, spilledUnder, treeField } from '#contracts';
import type { Judgement, TaskRecord, Terms } from '#contracts';
import { PARENT_ENDED } from '../tasks/closing.js';
import { addChild, childNamed, start, type Child } from '../tasks/delegation.js';
import type { Draft } from '../draft.js';
import { revive } from '../turns/endings.js';
import { environmentOf } from '../negotiation/routing.js';
import { askForReview } from '../people/reviews.js';
import { grants } from '../stop-conditions/limits.js';
import { become, termsOf } from '../tasks/tasks.js';
import { noteReview, trailOf } from '../tasks/trail.js';
import { authorsOf, review, teamAbove } from './reviewers.js';
import { sendBack } from './rework.js';
import { accept } from './submission.js';

// An agent reviews in a task of its own, so offers, retries, limits and the record need no second mechanism.

const JUDGEMENT = {
  type: 'object',
  properties: { decision: { enum: ['accept', 'rework'] }, reason: { type: 'string', maxLength: 2000 } },
  required: ['decision'],
  if: { properties: { decision: { const: 'rework' } }, required: ['decision'] },
  then: { required: ['reason'] },
};

const GOAL = 'Review a result. Return { decision: "accept" } or { decision: "rework", reason }.';

type Vote = Judgement & { by: string };

const nameOf = ({ version }: Readonly<TaskRecord>, agent: string): string => `review of version ${version} by ${agent}`;

/** Has each agent review the latest version, and decides once all have. */
export function convene(d: Draft, task: TaskRecord, agents: string[]): void {
  const message = `Version ${task.version} is being reviewed by ${agents.map((agent) => `"${agent}"`).join(', ')}`;
  const { disagreement, integrator = '' } = teamAbove(d, task) ?? {};
  if (!agents.some((agent) => childNamed(d, task, nameOf(task, agent))))
    become(d, task, 'submitted', { code: 'review', message });
  const votes = poll(d, task, agents);
  if (!votes) return;

  const against = votes.filter(({ decision }) => decision === 'rework');
  const lead = votes.length - 2 * against.length;
  if (Math.abs(lead) === votes.length) {
    decide(d, task, against);
  } else if (disagreement === 'majority' && lead !== 0) {
    noteReview(d, task, { decision: lead > 0 ? 'accept' : 'rework', by: 'majority' });
    decide(d, task, lead > 0 ? [] : against);
  } else if (disagreement === 'integrator' && !authorsOf(d, task).includes(integrator)) {
    const last = poll(d, task, [integrator]);
    if (last)
      decide(
        d,
        task,
        last.filter(({ decision }) => decision === 'rework'),
      );
  } else {
    askForReview(d, task, `its reviewers disagree. ${reasonsOf(against, true)}`);
  }
}

const reasonsOf = (against: Vote[], named: boolean): string =>
  against.map(({ by, reason = '' }) => (named ? `${by}: ${reason}` : reason)).join('; ');

function decide(d: Draft, task: TaskRecord, against: Vote[]): void {
  if (against.length === 0) accept(d, task);
  else sendBack(d, task, undefined, { reason: reasonsOf(against, against.length > 1) });
}

/** The votes, once all are in. If one will never come, a person is asked. */
function poll(d: Draft, task: TaskRecord, agents: string[]): Vote[] | undefined {
  const reviews = agents.flatMap((agent) => reviewBy(d, task, agent) ?? []);
  if (reviews.length < agents.length || !reviews.every(({ state }) => isSettled(state))) return undefined;
  const votes = reviews.flatMap((child) => voteOf(d, child) ?? []);
  if (votes.length === agents.length) return votes;
  const failed = reviews.find((child) => !voteOf(d, child));
  askForReview(
    d,
    task,
    `the ${failed?.link.name ?? ''} gave no verdict (${failed?.reason?.message ?? 'its result is too large'})`,
  );
  return undefined;
}

function voteOf(d: Draft, child: Readonly<TaskRecord>): Vote | undefined {
  const output = child.state === 'accepted' ? must(d.tree, treeField.output(child.task_id)) : undefined;
  const said = output?.result as Partial<Judgement> | undefined;
  return output && said?.decision
    ? ({ decision: said.decision, reason: said.reason, by: output.agent_id } as Vote)
    : undefined;
}

function reviewBy(d: Draft, task: TaskRecord, agent: string): Child | undefined {
  const name = nameOf(task, agent);
  const known = childNamed(d, task, name);
  if (known?.reason?.code === PARENT_ENDED) revive(d, d.edit(known.task_id));
  if (!known && grants(d, task, { max_tasks: 1 })) {
    const link = { parent_id: task.task_id, name, round: task.round, nth: 0, digest: '', reviews: task.version };
    start(d, addChild(d, task, termsOfReview(d, task, agent), link));
  }
  return childNamed(d, task, name);
}

function termsOfReview(d: Draft, task: Readonly<TaskRecord>, agent: string): Terms {
  const { task_id, link, version } = task;
  const terms = termsOf(d, task);
  const { goal = null, input = null, acceptance, deliverables } = terms;
  const output = must(d.tree, treeField.output(task_id));
  const verdicts = trailOf(d, task_id).reviews?.filter((said) => said.version === version);
  const spilled = [...spilledIn(terms, 'goal'), ...spilledIn(terms, 'input')];
  const declares = d.directory.agents.some(
    ({ agent_id, capabilities }) => agent_id === agent && capabilities.some(({ name }) => name === REVIEW),
  );
  return {
    agent,
    capability: declares ? REVIEW : undefined,
    goal: GOAL,
    environment: environmentOf(d, link ? d.read(link.parent_id) : task),
    input: {
      task: { task_id, name: link?.name ?? null, goal, input, acceptance, deliverables },
      output: { ...payloadView(output), version },
      verdicts: verdicts?.length ? verdicts : undefined,
    },
    acceptance: { schema: JUDGEMENT },
    ...spilledAt([...spilledUnder('input/task', { spilled }), ...spilledUnder('input/output', output)]),
  };
}

/** A review task has ended. */
export function hearReviewer(d: Draft, childId: string): void {
  const child = d.read(childId) as Child;
  const task = d.read(child.link.parent_id);
  if (task.state !== 'submitted' || task.version !== child.link.reviews) return;
  const vote = voteOf(d, child);
  if (vote) noteReview(d, task, vote);
  review(d, d.edit(task.task_id));
}
