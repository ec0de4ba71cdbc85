import { isoTime, isSettled } from '#contracts';
import { childNamed } from '../tasks/delegation.js';
import { waitsForDependencies } from '../tasks/dependencies.js';
import type { Draft } from '../draft.js';
import { isReviewedByDelegator } from '../review/reviewers.js';
import { isHalted } from '../stop-conditions/halting.js';
import { childrenOf, hasFailed, isCurrent, termsOf } from '../tasks/tasks.js';
import { quoted, reassigning, timeOrNull, type Found, type Task } from './found.js';
import { fromPeople } from './people.js';
import { fromTurn } from './turns.js';

/** What one task waits for: causes of its own, and other tasks, which have theirs. */
export interface Waits {
  causes: Found[];
  others: Task[];
}

const NONE: Waits = { causes: [], others: [] };

const isOpen = ({ state }: Task): boolean => !isSettled(state);

export function waitsOf(d: Draft, task: Task): Waits {
  const people = fromPeople(d, task);
  if (!isOpen(task)) return { causes: people.length > 0 ? people : [settled(d, task)], others: [] };
  const children = childrenOf(d, task).filter(isOpen);
  const { causes, others } = onRelatives(d, task, children);
  const own = [...people, ...causes, ...fromTimers(task), ...(task.turn ? fromTurn(d, task, task.turn) : [])];
  // A result that its code has yet to accept holds a task up only if nothing else does.
  const atWork = children.filter((child) => !isWithParent(d, child));
  return { causes: own, others: [...others, ...(own.length + atWork.length > 0 ? atWork : children)] };
}

/** Whether only the end of its tree's halt can move it. */
export function isHeldByHalt(d: Draft, task: Task): boolean {
  const { state, reason, blocked, planned } = task;
  const held = reason?.code === 'halted' || (blocked === true && (state === 'submitted' || planned === true));
  return held && isHalted(d, task);
}

function settled(d: Draft, task: Task): Found {
  const { task_id, state, reason } = task;
  const message = `It ${state === 'failed' ? 'has' : 'is'} ${state}, and waits for nothing`;
  const commands = hasFailed(task) ? [['retry', task_id], ...reassigning(d, task)] : [];
  return { code: 'settled', message: reason ? `${message}: ${reason.message}` : message, commands };
}

/** A key holds the name of its call, as JSON. */
const nameIn = (key: string): string => /".*"/s.exec(key)?.[0] ?? key;

function fromTimers({ task_id, sleeps = [], receives = [], retry_at, fetch_at, reason, route }: Task): Found[] {
  if (fetch_at !== undefined)
    return [{ code: 'criteria', message: 'Its result is being checked against its criteria' }];
  const causes = [
    ...sleeps.map(({ key, due }): Found => ({
      code: 'sleep',
      message: `It sleeps, in ${nameIn(key)}`,
      until: isoTime(due),
    })),
    ...receives.map(({ key, due }): Found => ({
      code: 'message',
      message: `It waits for a message, in ${nameIn(key)}`,
      until: timeOrNull(due),
      commands: [['message', task_id, 'TEXT']],
    })),
  ];
  if (retry_at === undefined) return causes;
  const message = `It pauses before it is tried again${reason ? `. ${reason.message}` : ''}`;
  return [...causes, { code: 'retry', message, on: route?.agent_id, until: isoTime(retry_at) }];
}

/** Whether it has submitted, and the next word is its parent's. */
const isWithParent = (d: Draft, task: Task): boolean =>
  task.state === 'submitted' && !task.fetch_at && isReviewedByDelegator(d, task);

function onRelatives(d: Draft, task: Task, children: Task[]): Waits {
  const { link, state, reason, version } = task;
  const causes = children
    .filter((child) => child.link?.reviews === version)
    .map(({ route, created_at }): Found => ({
      code: 'agent_review',
      message: `Version ${version} of its result is under review`,
      on: route?.agent_id,
      since: isoTime(created_at),
    }));
  if (causes.length > 0 || !link) return { causes, others: [] };
  const parent = d.read(link.parent_id);
  const onParent = (code: Found['code'], message: string): Waits => ({
    causes: [{ code, message, on: parent.route?.agent_id }],
    others: [parent],
  });
  if (!isCurrent(d, task) && (isWithParent(d, task) || waitsForDependencies(task)))
    return onParent('parent_input', 'The code that delegated it has started over, and has not yet asked for it again');
  if (isWithParent(d, task)) {
    return link.splitters
      ? onParent('parent_review', `It is a part of ${parent.task_id}, and is accepted with the whole`)
      : onParent(
          'parent_review',
          `Version ${version} of its result waits for the code of ${parent.task_id} to accept it`,
        );
  }
  if (state !== 'waiting') return NONE;
  if (reason?.code === 'needs_input')
    return onParent('parent_input', `It waits for the code that delegated it. ${reason.message}`);
  return onDependencies(d, task, parent);
}

function onDependencies(d: Draft, task: Task, parent: Task): Waits {
  const { depends_on = [] } = termsOf(d, task);
  const missing = [...new Set(depends_on)]
    .map((name) => ({ name, sibling: childNamed(d, parent, name) }))
    .filter(({ sibling }) => sibling?.state !== 'accepted');
  if (missing.length === 0) return NONE;
  const names = missing.map(({ name, sibling }) => `${quoted(name)} (${sibling?.state ?? 'not delegated yet'})`);
  const waits = `waits for ${names.join(', ')} to be accepted`;
  const cause: Found = task.stale
    ? { code: 'stale', message: `What its result rested on was reworked, so it ${waits}` }
    : { code: 'depends_on', message: `It ${waits}` };
  // Only the parent can bring about a sibling that is not at work.
  return { causes: [cause], others: missing.map(({ sibling }) => (sibling && isOpen(sibling) ? sibling : parent)) };
}
