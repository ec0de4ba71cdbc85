import { Refusal, teamOf, treeField } from '#contracts';
import type { TaskRecord, Team, Terms } from '#contracts';
import type { Child } from '../tasks/delegation.js';
import type { Draft } from '../draft.js';
import { findTeam, unknown } from '../negotiation/candidates.js';
import { wholeOf } from '../negotiation/splitting.js';
import { readReviewer } from '../review/reviewers.js';
import { narrow } from '../stop-conditions/accounts.js';
import { watchTime } from '../stop-conditions/time.js';
import { termsOf } from '../tasks/tasks.js';

type Task = Readonly<TaskRecord>;

export const leaderOf = (team: Team | undefined): string | undefined =>
  team?.plan ? undefined : (team?.leader ?? team?.integrator);

/** Those whom work may go to. Without a list, that is everyone. */
export const membersOf = ({ members, integrator }: Team): string[] | undefined =>
  members && integrator !== undefined ? [...members, integrator] : members;

export const isAgent = (d: Draft, name: string): boolean =>
  d.directory.agents.some(({ agent_id }) => agent_id === name);

/** Whether it is the task that its team was given, or a root. */
export const leads = ({ task_id, link, team }: Pick<TaskRecord, 'task_id' | 'link' | 'team'>): boolean =>
  !link || team?.task_id === task_id;

const notAMember = (name: string, team: Team | undefined): Refusal =>
  new Refusal('not_a_member', `Team "${team?.name ?? ''}" has no member "${name}"`);

export function assertLed(terms: Terms, team: Team | undefined): void {
  const leader = leaderOf(team);
  const named = terms.agent ?? terms.capability;
  const refuse = (message: string): never => {
    throw new Refusal('invalid_request', team ? `Team "${team.name}" ${message}` : message);
  };
  if (team?.plan) {
    if (named !== undefined) refuse(`is led by its plan, so its task cannot name "${named}"`);
  } else if (leader !== undefined) {
    if ((terms.agent ?? leader) !== leader) refuse(`is led by "${leader}", not by "${terms.agent ?? ''}"`);
  } else if (named === undefined) {
    refuse(
      team
        ? 'has no leader, so the task must name the capability or agent that leads'
        : 'A task must name a capability, an agent or a team',
    );
  }
}

/** The team that a delegator may give these terms to. */
export function innerTeam(d: Draft, delegator: Task, name: string, terms: Terms): Team {
  const outer = teamOf(d.tree, delegator);
  const team = findTeam(d.directory, name);
  if (outer) {
    if (outer.topology !== 'hierarchical') {
      throw new Refusal('not_a_member', `Team "${outer.name}" is not hierarchical, so no team is a member of it`);
    }
    if (outer.members?.includes(name) === false) throw notAMember(name, outer);
    if (!team.plan && leaderOf(team) === undefined) {
      throw new Refusal('invalid_request', `Team "${name}" has no leader, integrator or plan to answer for its result`);
    }
  }
  assertLed(terms, team);
  return { ...team, members: team.members ?? outer?.members };
}

/** Makes a child the task of an inner team, whose limits narrow those of the tree. */
export function enrol(d: Draft, task: TaskRecord & Child, name: string): void {
  const team = innerTeam(d, d.read(task.link.parent_id), name, termsOf(d, task));
  d.tree.put(treeField.team(task.task_id), team);
  task.team = { name: team.name, task_id: task.task_id };
  task.planned = team.plan && true;
  if (!team.stop_conditions) return;
  narrow(d, task, team.stop_conditions);
  watchTime(d, task, true);
}

/** Who may name whom as a reviewer. Whoever submits a root may name any agent. */
export function assertReviewers(d: Draft, delegator: Task | undefined, terms: Terms): void {
  const team = delegator ? teamOf(d.tree, delegator) : d.head.team;
  const { reviewer, review, agent } = terms;
  if (review && reviewer) throw new Refusal('invalid_request', 'A task has either `review` or a `reviewer`, not both');
  const who = reviewer === undefined ? undefined : readReviewer(d, reviewer);
  const agents = who && 'agents' in who ? who.agents : [];
  if (team?.topology !== 'peer') {
    if (review === 'peers' || agents.length > 1) throw new Refusal('forbidden', 'Only a peer team has cross-review');
    if (agents.length > 0 && delegator && !leads(wholeOf(d, delegator))) {
      throw new Refusal('forbidden', 'Outside a peer team, only the leader names an agent as a reviewer');
    }
  }
  const executor = agent ?? leaderOf(delegator ? d.directory.teams.find(({ name }) => name === terms.team) : team);
  for (const name of agents) {
    if (name === executor) {
      throw new Refusal('invalid_request', `"${name}" cannot review this task, as nobody accepts their own work`);
    }
    if (!isAgent(d, name)) {
      const { code, message } = unknown(
        'unknown_agent',
        'agent',
        name,
        d.directory.agents.map(({ agent_id }) => agent_id),
      );
      throw new Refusal(code, `${message} For a person to review, write "user:${name}".`);
    }
    const isMember = !team || name === leaderOf(team) || (membersOf(team)?.includes(name) ?? true);
    if (delegator && !isMember) throw notAMember(name, team);
  }
}
