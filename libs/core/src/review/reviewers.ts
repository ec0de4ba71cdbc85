import { PERSON, REVIEW, teamOf, USER } from '#contracts';
import type { Fetched, TaskRecord, Team, Terms } from '#contracts';
import { cancelBelow } from '../tasks/closing.js';
import { returnToParent } from '../tasks/delegation.js';
import type { Draft } from '../draft.js';
import { partsOf } from '../negotiation/splitting.js';
import { askForReview } from '../people/reviews.js';
import { childrenOf, lineageOf, termsOf } from '../tasks/tasks.js';
import { resultTasksOf } from '../teams/plans.js';
import { isAgent, membersOf } from '../teams/topology.js';
import { noteReview } from '../tasks/trail.js';
import { examine, hasCriteria } from './criteria.js';
import { convene } from './panel.js';
import { sendBack } from './rework.js';
import { accept } from './submission.js';

type Task = Readonly<TaskRecord>;

/** Who accepts a task. A person without a name is whoever gets the team's reviews. */
type Reviewers = 'delegator' | 'criteria' | 'peers' | { agents: string[] } | { person: string | undefined };

const CRITERIA = 'criteria';

/** The team that asked for a task. That of a root is its own. */
export const teamAbove = (d: Draft, task: Task): Team | undefined =>
  teamOf(d.tree, task.link ? d.read(task.link.parent_id) : task);

/** The owner may name themselves without `user:`, if no agent has their name. */
export function readReviewer(d: Draft, named: string | string[]): Exclude<Reviewers, string> {
  if (typeof named !== 'string') return { agents: named };
  if (named === PERSON) return { person: undefined };
  if (named.startsWith(USER)) return { person: named.slice(USER.length) };
  return named === d.head.owner && !isAgent(d, named) ? { person: named } : { agents: [named] };
}

function reviewersOf(d: Draft, task: Task): Reviewers {
  const { reviewer, review: mode } = termsOf(d, task);
  if (task.link?.splitters) return 'delegator';
  if (reviewer !== undefined) return readReviewer(d, reviewer);
  if (!task.link || task.link.reviews) return CRITERIA;
  if (teamAbove(d, task)?.review === 'peers') return 'peers';
  return mode ?? (d.read(task.link.parent_id).planned ? CRITERIA : 'delegator');
}

export const isReviewedByDelegator = (d: Draft, task: Task): boolean => reviewersOf(d, task) === 'delegator';

export function describeReviewers(d: Draft, task: Task): string {
  const who = reviewersOf(d, task);
  if (who === 'delegator') return `task ${task.link?.parent_id ?? ''}, which delegated it`;
  if (typeof who === 'string') return `its ${who}`;
  return 'agents' in who ? who.agents.map((agent) => `"${agent}"`).join(' and ') : 'a person, once it has a result';
}

/** The agents whose work a result is. */
export const authorsOf = (d: Draft, task: Task): string[] => [
  ...task.runs.map(({ agent_id }) => agent_id),
  ...[...partsOf(d, task), ...resultTasksOf(d, task)].flatMap((below) => authorsOf(d, below)),
];

/** Those who may not do a task: its named reviewers and, below a review, the authors of what is reviewed. */
export function interestedIn(d: Draft, { link }: Pick<TaskRecord, 'link'>, { reviewer = [] }: Terms): string[] {
  const above = link ? lineageOf(d, d.read(link.parent_id)) : [];
  return [reviewer, ...above.map(({ link: tie }) => (tie?.reviews ? authorsOf(d, d.read(tie.parent_id)) : []))].flat();
}

function peersIn(d: Draft, team: Team | undefined): string[] {
  const able = d.directory.agents.filter(({ capabilities }) => capabilities.some(({ name }) => name === REVIEW));
  const members = team && membersOf(team);
  return [...new Set(able.map(({ agent_id }) => agent_id))].filter((id) => members?.includes(id) ?? true).sort();
}

/** Takes a submitted task as far as its review can go now. Doing it again changes nothing. */
export function review(d: Draft, task: TaskRecord, fetched?: Fetched): void {
  const who = reviewersOf(d, task);
  task.blocked = undefined;
  if (!examine(d, task, fetched) || task.review || task.halt) return;
  if (who === 'delegator') {
    returnToParent(d, task);
  } else if (task.unmet) {
    sendBack(d, task, CRITERIA, { reason: task.unmet.join('; ') });
  } else if (who === CRITERIA) {
    if (task.link || hasCriteria(termsOf(d, task))) noteReview(d, task, { decision: 'accept', by: CRITERIA });
    accept(d, task);
  } else if (who !== 'peers' && 'person' in who) {
    askForReview(d, task, undefined, who.person);
  } else {
    const authors = authorsOf(d, task);
    const agents = (who === 'peers' ? peersIn(d, teamAbove(d, task)) : who.agents).filter(
      (id) => !authors.includes(id),
    );
    if (agents.length > 0) convene(d, task, agents);
    else askForReview(d, task, 'no agent that has not worked on it can review it');
  }
}

/** The version that they were to review has been decided on, or no longer stands. */
export function dismissReviewers(d: Draft, task: TaskRecord): void {
  task.review = undefined;
  const who = reviewersOf(d, task);
  if (who === 'delegator' || who === CRITERIA) return;
  const reason = {
    code: 'review_over',
    message: `Version ${task.version} of task ${task.task_id} needs no review any more`,
  };
  cancelBelow(
    d,
    childrenOf(d, task).filter(({ link }) => link?.reviews),
    reason,
  );
}
