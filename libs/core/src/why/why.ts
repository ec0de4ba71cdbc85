import { CAUSE_CODES, INBOX_KINDS, isoTime, isSettled, rootOf, standingOf } from '#contracts';
import type { Cause, Why, WhyCommand } from '#contracts';
import type { Facts, World } from '../decision.js';
import { Draft } from '../draft.js';
import { assertVisible } from '../people/access.js';
import { clipped, grouped, type Found, type Task } from './found.js';
import { fromPeople } from './people.js';
import { refusalsUnder } from './refusals.js';
import { isHeldByHalt, waitsOf } from './waits.js';

type Located = Found & { task: Task; since: string };

const locate = (task: Task, found: Found): Located => ({ ...found, task, since: found.since ?? isoTime(task.since) });

function unexplained(task: Task): Located {
  const { task_id, state, reason } = task;
  const message = `It is ${state}${reason ? ` (${reason.message})` : ''}, and nothing is known that would move it`;
  return locate(task, { code: 'unexplained', message, commands: [['cancel', task_id]] });
}

/** Follows each wait for another task to the causes that it ends in. */
function causesUnder(d: Draft, top: Task): Located[] {
  const root = d.read(rootOf(top.task_id));
  const reached = new Map([[top.task_id, top]]);
  const found: Located[] = [];
  for (const task of reached.values()) {
    const { causes, others } = waitsOf(d, task);
    if (causes.length + others.length === 0 && !isHeldByHalt(d, task)) found.push(unexplained(task));
    for (const cause of causes) found.push(locate(task, cause));
    for (const other of others) reached.set(other.task_id, other);
  }
  // A halt holds up every open task, however far below the root.
  if (!reached.has(root.task_id) && !isSettled(top.state))
    for (const cause of fromPeople(d, root)) if (cause.code === 'halt') found.push(locate(root, cause));
  return found;
}

function causeOf(found: Located & { count: number }): Cause {
  const { task, code, message, on, since, until, ahead, commands = [], count } = found;
  const { task_id, link } = task;
  const kind = count > 1 && INBOX_KINDS.find((one) => one === code);
  return {
    code,
    task_id,
    name: link?.name ?? null,
    message: clipped(message),
    count,
    on: on ?? null,
    since,
    until: until ?? null,
    ahead,
    commands: kind ? [...commands, ['inbox', '--root', rootOf(task_id), '--kind', kind]] : commands,
  };
}

function whyOf(d: Draft, taskId: string): Why {
  const task = d.read(taskId);
  const rank = ({ code }: Located): number => CAUSE_CODES.indexOf(code);
  const sorted = causesUnder(d, task).sort(
    (a, b) => rank(a) - rank(b) || Number(a.since > b.since) - Number(a.since < b.since),
  );
  const { listed, more } = grouped(sorted, ({ code, on }) => [code, on]);
  const [first = { ...unexplained(task), count: 1 }, ...rest] = listed;
  const refusals = refusalsUnder(d, task);
  return {
    task_id: taskId,
    state: standingOf(task).state,
    since: isoTime(task.halt?.at ?? task.since),
    causes: [causeOf(first), ...rest.map(causeOf)],
    more_causes: more,
    refusals: refusals.listed,
    more_refusals: refusals.more,
  };
}

/** What a task waits for. There is always a cause: where none is known, the first has the code `unexplained`. */
export const explain = (facts: Facts, taskId: string, world: World): Why => whyOf(new Draft(facts, world), taskId);

export function why(d: Draft, { task_id, by }: WhyCommand): Why {
  assertVisible(d, task_id, by);
  return whyOf(d, task_id);
}
