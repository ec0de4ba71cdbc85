import { denialOf, teamOf } from '#contracts';
import type { Call, TaskRecord } from '#contracts';
import { noteAgentAct } from '../acts.js';
import type { Draft } from '../draft.js';
import type { Answer } from '../turns/journal.js';
import { holderOf, isGuarded } from './terms.js';

type Task = Readonly<TaskRecord>;

function permissionFor(d: Draft, task: Task, call: Call): string | undefined {
  const ofTeam = (kind: string): string | undefined => {
    const team = teamOf(d.tree, task);
    return team && `${kind}:${team.name}`;
  };
  switch (call.kind) {
    case 'reserve':
      return call.permission;
    case 'use':
      return call.name;
    case 'artifact':
      return `artifact:write:${call.as}`;
    case 'recall':
      return ofTeam('memory:read');
    case 'propose':
      return ofTeam('memory:write');
    case 'hand_over':
      return `agent:${call.to}`;
    default:
      return undefined;
  }
}

/** Every call passes here, so each access is checked as it is made. */
export function ifPermitted(d: Draft, task: Task, call: Call, perform: () => Answer | undefined): Answer | undefined {
  const permission = permissionFor(d, task, call);
  if (permission === undefined) return perform();
  const { terms, granted } = holderOf(d, task);
  const act = { action: 'permission.use', permission };
  const denial = denialOf(terms, permission, granted);
  if (denial) {
    noteAgentAct(d, task, act, denial);
    throw denial;
  }
  const answer = perform();
  if (answer && !answer.error && (call.kind === 'reserve' || isGuarded(d, task))) noteAgentAct(d, task, act);
  return answer;
}

export function permittedOf(d: Draft, task: Task, permissions: string[]): boolean[] {
  const { terms, granted } = holderOf(d, task);
  return permissions.map((permission) => !denialOf(terms, permission, granted));
}
