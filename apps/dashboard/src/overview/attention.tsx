import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { InboxItem, Page, TaskSummary } from '#contracts';
import { useGet } from '../api/queries.js';
import { useDeadLetters } from '../channels/dead-letters.js';
import { MOST, Unanswered, useReport } from '../channels/report.js';
import { Card, Icon, type IconName } from '../kit/index.js';
import * as find from './concerns.js';

const MOST_COUNTED = 100;

interface CheckProps<T> {
  title: string;
  icon: IconName;
  query: UseQueryResult<T>;
  find: (data: T) => find.Concern | undefined;
  /** What is said if nothing is found. */
  clear: string;
}

/** It keeps its row whatever it finds, so that nothing moves under the pointer, and "none" is never a failed read. */
function Check<T>({ title, icon, query: { data, error }, find, clear }: CheckProps<T>): ReactNode {
  const concern = data && find(data);
  const quiet = error ? `Not known: ${error.message}` : data ? clear : 'Checking…';
  return (
    <li data-tone={concern?.tone ?? (error ? 'warn' : 'neutral')}>
      <Icon name={error ? 'alert' : icon} />
      <h3>{title}</h3>
      {concern ? (
        <div className="found">
          <a className="clip" href={concern.href}>
            {concern.headline}
          </a>
          <span className="clip muted">{error ? `This may be out of date. ${error.message}` : concern.detail}</span>
        </div>
      ) : (
        <span className="clip muted">{quiet}</span>
      )}
      {concern?.action}
    </li>
  );
}

export function Attention(): ReactNode {
  const report = useReport(MOST);
  const idle = { state: 'running', idle_for: find.LONG_RUN, order: 'oldest', limit: MOST_COUNTED };
  const running = useGet<Page<TaskSummary>>('/v1/tasks/summaries', idle);
  const halts = useGet<Page<InboxItem>>('/v1/inbox', { kind: 'halt', limit: MOST_COUNTED });
  const inbox = useGet<Page<InboxItem>>('/v1/inbox', { limit: MOST_COUNTED });
  const letters = useDeadLetters();
  return (
    <Card flush title="Needs attention">
      {report.data && <Unanswered report={report.data} />}
      <ul className="attention divided">
        <Check
          title="Busiest user"
          icon="person"
          query={report}
          find={find.busiestUser}
          clear="No user has a backlog"
        />
        <Check
          title="Busiest session"
          icon="channels"
          query={report}
          find={find.busiestSession}
          clear="No session has a backlog"
        />
        <Check
          title="Oldest waiting work"
          icon="clock"
          query={report}
          find={find.oldestWork}
          clear="Nothing waits for a worker"
        />
        <Check
          title="Agents with no worker"
          icon="agents"
          query={report}
          find={find.withoutWorker}
          clear="No work waits for one"
        />
        <Check
          title="Long runs"
          icon="tasks"
          query={running}
          find={find.longRunning}
          clear={`No running task is unchanged for ${find.LONG_RUN}`}
        />
        <Check title="Halted trees" icon="stop" query={halts} find={find.halted} clear="None" />
        <Check title="Inbox" icon="inbox" query={inbox} find={find.blockingItems} clear="No work waits for a person" />
        <Check title="Dead letters" icon="alert" query={letters} find={find.deadLetters} clear="None" />
      </ul>
    </Card>
  );
}
