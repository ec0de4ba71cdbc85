import { denialOf, inboundDenial, namesOf, termsUnder } from '#contracts';
import type { Denial, TaskRecord, Terms } from '#contracts';
import { noteDeniedCall } from '../acts.js';
import { finish } from '../tasks/closing.js';
import type { Draft } from '../draft.js';
import { delegatorOf, partyIn, type Place } from './terms.js';

/**
 * Gives why the task's caller may not give it to an agent or, without one, to the team that it names. The caller is its
 * delegator, or else its owner, unless a `person` is named who steps in.
 */
export function denialsToCall(
  d: Draft,
  task: Place,
  { team }: Terms,
  person?: string,
): (agent?: string) => Denial | undefined {
  const policy = d.directory.policy?.policy;
  const party = partyIn(d, task);
  const delegator = person === undefined ? delegatorOf(d, task) : undefined;
  const user = person ?? party.user;
  // A team's boundary is on what is done in it, and not on who leads it.
  const terms = delegator?.terms ?? termsUnder(policy && { ...policy, teams: [] }, { team: party.team, user });
  const lacks = (permission: string): Denial | undefined => denialOf(terms, permission, delegator?.granted);
  const toTeam = team === undefined ? undefined : lacks(`team:${team}`);
  const direct = delegator ? { agent: delegator.agent, team: delegator.team } : { user };
  const callers = (): string[] => [...new Set([...namesOf(direct), ...namesOf({ team: party.team })])];
  return (agent) => {
    // Any agent may split its own task.
    if (toTeam || agent === undefined || agent === delegator?.agent) return toTeam;
    return lacks(`agent:${agent}`) ?? (policy && inboundDenial(policy, agent, callers(), party.user));
  };
}

export function turnAway(d: Draft, task: TaskRecord, denial: Denial): void {
  const { code, message, term } = denial;
  noteDeniedCall(d, task, denial);
  finish(d, task, 'rejected', { code, message, term });
}
