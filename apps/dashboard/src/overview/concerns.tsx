import type { ReactNode } from 'react';
import type { ChannelBacklog, ChannelReport, DeadLetter, InboxItem, Page, TaskSummary } from '#contracts';
import { linkToQueued } from '../agents/versions.js';
import { keyText, linkToTasksOf } from '../channels/keys.js';
import { suspensionsIn } from '../channels/report.js';
import { SuspendOrResume } from '../channels/suspending.js';
import { formatDuration, formatNumber, plural } from '../format.js';
import { Name, Time, type Tone } from '../kit/index.js';
import { linkTo, linkToTask } from '../place.js';

// Each finds one thing that may need attention, or nothing.

export interface Concern {
  tone: Tone;
  /** It links to the tasks concerned. */
  headline: ReactNode;
  href?: string;
  detail: ReactNode;
  action?: ReactNode;
}

/** Under load something always waits. Only what is this old, or this deep, is marked as a warning. */
const LONG_WAIT = 60_000;
const DEEP = 100;
export const LONG_RUN = '5m';

const classIn = (report: ChannelReport, name: string): ChannelReport['items'][number] | undefined =>
  report.items.find((one) => one.class === name);

/** `3 letters`, or `50+ letters` if there is another page. */
const counted = ({ items, next_cursor }: Page<unknown>, noun: string): string =>
  next_cursor === null ? plural(items.length, noun) : `${formatNumber(items.length)}+ ${noun}s`;

const sumOf = (channels: ChannelBacklog[]): number => channels.reduce((sum, { backlog }) => sum + backlog, 0);

const shareOf = (part: number, all?: number | null): string => `${Math.floor((100 * part) / (all ?? part))}%`;

function toneOf(channels: ChannelBacklog[]): Tone {
  const moving = channels.filter(({ suspended }) => !suspended);
  return sumOf(moving) >= DEEP || moving.some(({ age_ms }) => age_ms >= LONG_WAIT) ? 'warn' : 'busy';
}

/** A user has a channel for each model. The runner-up is named, as a suspended user stays on top. */
export function busiestUser(report: ChannelReport): Concern | undefined {
  const { deepest = [], backlog: all } = classIn(report, 'user') ?? {};
  const [top, next] = [...new Set(deepest.map(({ key }) => key.user))]
    .map((user) => ({ user, channels: deepest.filter(({ key }) => key.user === user) }))
    .sort((a, b) => sumOf(b.channels) - sumOf(a.channels));
  if (!top) return undefined;
  const { user, channels } = top;
  const backlog = sumOf(channels);
  return {
    tone: toneOf(channels),
    headline: (
      <>
        <Name of={user} /> has {plural(backlog, 'task')} waiting
      </>
    ),
    href: linkToTasksOf({ user }),
    detail: (
      <>
        {channels.every(({ suspended }) => suspended) && 'Suspended. '}
        {shareOf(backlog, all)} of the new tasks that wait.
        {next && (
          <>
            {' '}
            Next is <Name of={next.user} />, with {formatNumber(sumOf(next.channels))}.
          </>
        )}
      </>
    ),
    action: <SuspendOrResume key={user} channel={{ user }} suspensions={suspensionsIn(report)} />,
  };
}

/** One root that delegates thousands of children is in no user's channel. */
export function busiestSession(report: ChannelReport): Concern | undefined {
  const { deepest: [top] = [], backlog: all } = classIn(report, 'work') ?? {};
  if (!top || top.backlog === 1) return undefined;
  const { key, owner, backlog, suspended } = top;
  return {
    tone: toneOf([top]),
    headline: (
      <>
        A session of <Name of={owner} /> has {plural(backlog, 'task')} waiting
      </>
    ),
    href: linkToTasksOf(key),
    detail: `${suspended ? 'Suspended. ' : ''}${shareOf(backlog, all)} of all tasks that wait, children included`,
    action: <SuspendOrResume key={keyText(key)} channel={key} suspensions={suspensionsIn(report)} />,
  };
}

export function oldestWork(report: ChannelReport): Concern | undefined {
  const top = classIn(report, 'work')?.oldest[0];
  if (!top) return undefined;
  const { owner, age_ms, task_id, consumers, suspended } = top;
  const cause = suspended ? 'Its session is suspended' : consumers.length === 0 && 'No worker is online for it';
  return {
    tone: age_ms < LONG_WAIT ? 'busy' : 'warn',
    headline: (
      <>
        A task of <Name of={owner} /> has waited for {formatDuration(age_ms)}
      </>
    ),
    href: task_id && linkToTask(task_id),
    detail: cause || 'Open it to see why',
  };
}

export function withoutWorker({ agents }: ChannelReport): Concern | undefined {
  const [first, ...others] = agents.filter(({ consumers }) => consumers.length === 0);
  if (!first) return undefined;
  const { agent_id, version, environment, backlog } = first;
  return {
    tone: 'bad',
    headline: (
      <>
        <Name of={agent_id} /> has {plural(backlog, 'task')} waiting
      </>
    ),
    href: linkToQueued(agent_id),
    detail: `Nobody serves version ${version} in the environment ${environment}`,
    action: others.length > 0 && <a href={linkTo('/agents')}>and {others.length} more</a>,
  };
}

export function longRunning(page: Page<TaskSummary>): Concern | undefined {
  const [first] = page.items;
  if (!first) return undefined;
  return {
    tone: 'warn',
    headline: `${counted(page, 'task')} with no change for ${LONG_RUN}`,
    href: linkTo('/tasks', { state: 'running', idle_for: LONG_RUN, order: 'oldest' }),
    detail: (
      <>
        The oldest is on {first.executor}, and last changed <Time at={first.updated_at} />
      </>
    ),
  };
}

export function halted(page: Page<InboxItem>): Concern | undefined {
  const [first] = page.items;
  const href = linkTo('/tasks', { state: 'halted' });
  const action = <a href={linkTo('/inbox', { kind: 'halt' })}>Settle in the inbox</a>;
  return first && { tone: 'warn', headline: `${counted(page, 'tree')} halted`, href, detail: first.message, action };
}

/** Failures and sign-offs block nothing, and are listed last. */
export function blockingItems({ items: all, next_cursor }: Page<InboxItem>): Concern | undefined {
  const items = all.filter(({ kind }) => kind !== 'failure' && kind !== 'sign_off');
  const [oldest] = items.toSorted((a, b) => a.created_at.localeCompare(b.created_at));
  if (!oldest) return undefined;
  return {
    tone: 'warn',
    headline: `${counted({ items, next_cursor: items.length < all.length ? null : next_cursor }, 'item')} waiting for a person`,
    href: linkTo('/inbox'),
    detail: (
      <>
        One for <Name of={oldest.to} /> has waited <Time at={oldest.created_at} bare />
      </>
    ),
  };
}

export function deadLetters(page: Page<DeadLetter>): Concern | undefined {
  const [first] = page.items;
  const href = linkTo('/channels', { tab: 'dead-letters' });
  return first && { tone: 'bad', headline: `${counted(page, 'command')} given up`, href, detail: first.error };
}
