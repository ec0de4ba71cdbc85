import { isoTime, isSettled, isTaskId, must, Refusal, rootOf, teamOf, treeField } from '#contracts';
import type { Bearer, CallOf, Message, QueueItem, TaskRecord } from '#contracts';
import { childNamed } from '../tasks/delegation.js';
import type { Draft } from '../draft.js';
import { record } from '../turns/journal.js';
import { routeOf } from '../negotiation/routing.js';
import { wholeOf } from '../negotiation/splitting.js';
import { forgiveStall, noteProgress } from '../stop-conditions/accounts.js';
import { forbidden } from '../tasks/tasks.js';
import { noteMove, userName } from '../tasks/trail.js';
import { isAgent, leaderOf, leads, membersOf } from './topology.js';

type Task = Readonly<TaskRecord>;

const MAX_UNREAD = 1000;

// A task has a queue of messages, and so has each member of a team, beside a queue of its tasks that wait for one.

const boundsOf = (d: Draft, name: string): { first: number; last: number } =>
  d.tree.get(treeField.queue(name)) ?? { first: 1, last: 0 };

function unread(d: Draft, name: string): number {
  const { first, last } = boundsOf(d, name);
  return last - first + 1;
}

function push(d: Draft, name: string, item: QueueItem): void {
  const { first, last } = boundsOf(d, name);
  d.tree.put(treeField.queue(name), { first, last: last + 1 });
  d.tree.put(treeField.queued(name, last + 1), item);
}

function shift(d: Draft, name: string): QueueItem | undefined {
  const { first, last } = boundsOf(d, name);
  if (first > last) return undefined;
  d.tree.put(treeField.queue(name), { first: first + 1, last });
  return must(d.tree, treeField.queued(name, first));
}

/** A task of each team that this one is in: the leader of an inner team is also a member of the outer. */
const levelsOf = (d: Draft, task: Task): Task[] =>
  task.link && leads(task) ? [task, d.read(task.link.parent_id)] : [task];
const idOfTeam = ({ task_id, team }: Task): string => team?.task_id ?? rootOf(task_id);
const seat = (level: Task, member: string): string => `${idOfTeam(level)}:${member}`;

const seatsOf = (d: Draft, task: Task): string[] =>
  levelsOf(d, task).map((level) => seat(level, (level === task ? task.route?.agent_id : task.team?.name) ?? ''));

function hasMember(d: Draft, level: Task, name: string): boolean {
  const team = teamOf(d.tree, level);
  const leader = leaderOf(team) ?? d.read(idOfTeam(level)).route?.agent_id;
  return name === leader || ((team && membersOf(team)?.includes(name)) ?? isAgent(d, name));
}

function taskNamed(d: Draft, sender: Task, to: string): Task | undefined {
  if (isTaskId(to)) return rootOf(to) === rootOf(sender.task_id) ? d.tree.get(treeField.task(to)) : undefined;
  const { link } = wholeOf(d, sender);
  const parent = link && d.read(link.parent_id);
  return childNamed(d, sender, to) ?? (parent && (to === 'parent' ? parent : childNamed(d, parent, to)));
}

export function send(d: Draft, sender: Task, { to, value: data = null }: CallOf<'send'>): void {
  const message = { from: routeOf(sender).agent_id, task_id: sender.task_id, data, timestamp: isoTime(d.world.now) };
  const levels = levelsOf(d, sender);
  const task = taskNamed(d, sender, to);
  const level = levels.find((one) => hasMember(d, one, to));
  if (level && (!task || isSettled(task.state))) {
    leaveForMember(d, seat(level, to), message);
  } else if (!task) {
    throw new Refusal('not_a_member', `"${to}" is no child or sibling of this task, and no member of its team`);
  } else if (levelsOf(d, task).some((theirs) => levels.some((ours) => idOfTeam(ours) === idOfTeam(theirs)))) {
    leaveForTask(d, task, message);
  } else {
    throw new Refusal('forbidden', `Task ${task.task_id} is in another team, and a message skips no level`);
  }
}

export function sendAsPerson(d: Draft, taskId: string, by: Bearer, data: unknown): void {
  leaveForTask(d, d.read(taskId), { from: userName(by), task_id: null, data, timestamp: isoTime(d.world.now) });
  noteMove(d, taskId, 'message', userName(by), typeof data === 'string' ? data : JSON.stringify(data));
  noteProgress(d, taskId);
}

function leaveForTask(d: Draft, task: Task, message: Message): void {
  if (isSettled(task.state)) throw forbidden(task, 'It reads no more messages.');
  if (task.split ?? task.planned) throw forbidden(task, 'It has no run that could read a message. Send it to a child.');
  if (!handTo(d, task, message)) keep(d, task.task_id, message);
}

function leaveForMember(d: Draft, name: string, message: Message): void {
  for (let id; (id = shift(d, `waiting:${name}`) as string | undefined);) {
    // It may have stopped waiting, or have gone to another member.
    if (seatsOf(d, d.read(id)).includes(name) && handTo(d, d.read(id), message)) return;
  }
  keep(d, name, message);
}

function handTo(d: Draft, { task_id, receives: [first, ...others] = [] }: Task, message: Message): boolean {
  if (!first) return false;
  d.edit(task_id).receives = others;
  record(d, d.edit(task_id), { key: first.key, value: message });
  return true;
}

function keep(d: Draft, name: string, message: Message): void {
  if (unread(d, name) >= MAX_UNREAD) {
    throw new Refusal('too_large', `The receiver has ${MAX_UNREAD} unread messages, which is the limit`);
  }
  push(d, name, message);
}

/** Gives a message if one is there. Otherwise the task now waits for one. */
export function receive(d: Draft, task: TaskRecord, { millis }: CallOf<'receive'>, key: string): QueueItem | undefined {
  if (task.receives?.some((other) => other.key === key)) return undefined;
  const seats = seatsOf(d, task);
  for (const name of [task.task_id, ...seats]) {
    const message = shift(d, name);
    if (!message) continue;
    // To work off a backlog is not to stall.
    if (unread(d, name) > 0) forgiveStall(task);
    return message;
  }
  task.receives = [...(task.receives ?? []), { key, due: millis === undefined ? undefined : d.world.now + millis }];
  for (const name of seats) push(d, `waiting:${name}`, task.task_id);
  return undefined;
}
