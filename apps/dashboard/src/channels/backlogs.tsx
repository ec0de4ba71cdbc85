import type { ReactNode } from 'react';
import type { ChannelBacklog, ChannelClass, SuspensionView } from '#contracts';
import { useMe } from '../api/me.js';
import { formatDuration, formatNumber, plural } from '../format.js';
import { Badge, Card, Empty, Meter, ParamSwitch, Table, type Column } from '../kit/index.js';
import { linkToTask, linkWith, usePlace } from '../place.js';
import { KeyLink, keyText, linkToTasksOf } from './keys.js';
import { MOST, TOP } from './report.js';
import { SuspendOrResume } from './suspending.js';

function statusOf({ suspended, consumers }: ChannelBacklog): ReactNode {
  if (suspended) return <Badge tone="warn">Suspended</Badge>;
  return consumers.length === 0 ? <Badge tone="bad">No consumer</Badge> : <Badge>Waiting</Badge>;
}

function consumersOf({ consumers }: ChannelBacklog): ReactNode {
  if (consumers.length === 0) return <span className="muted">None online</span>;
  return (
    <span title={consumers.join('\n')}>{consumers.length > 1 ? plural(consumers.length, 'worker') : consumers}</span>
  );
}

function ageOf({ age_ms, task_id }: ChannelBacklog): ReactNode {
  if (task_id === undefined) return formatDuration(age_ms);
  return (
    <a href={linkToTask(task_id)} title="Open the task that has waited longest">
      {formatDuration(age_ms)}
    </a>
  );
}

const OWNER: Column<ChannelBacklog> = {
  title: 'Owner of the oldest',
  minor: true,
  cell: ({ owner }) => <a href={linkToTasksOf({ user: owner })}>{owner}</a>,
};

/** A class's top channels, by depth or by age. */
export function Backlogs({ of, suspensions }: { of: ChannelClass; suspensions: SuspensionView[] }): ReactNode {
  const { by, limit } = usePlace().params;
  const rows = by === 'oldest' ? of.oldest : of.deepest;
  const columns: Column<ChannelBacklog>[] = [
    { title: 'Channel', grow: true, cell: ({ key }) => <KeyLink of={key} /> },
    ...(of.class === 'work' ? [OWNER] : []),
    {
      title: 'Backlog',
      right: true,
      cell: ({ backlog }) => (
        <span className="metered">
          {formatNumber(backlog)}
          <Meter share={backlog / (of.backlog ?? backlog)} />
        </span>
      ),
    },
    { title: 'Oldest', right: true, cell: ageOf },
    { title: 'Status', minor: true, cell: statusOf },
    { title: 'Consumers', minor: true, cell: consumersOf },
  ];
  const action: Column<ChannelBacklog> = {
    title: 'Action',
    right: true,
    cell: ({ key }) => <SuspendOrResume channel={key} suspensions={suspensions} />,
  };
  const maySuspend = useMe().role === 'admin' && of.class !== 'inbox';

  return (
    <Card
      flush
      title={of.backlog === null ? 'The broker did not count in time' : `${formatNumber(of.backlog)} waiting`}
      actions={<ParamSwitch param="by" label="Order" options={{ '': 'Deepest', oldest: 'Oldest' }} />}
    >
      <Table
        label={`${by === 'oldest' ? 'Oldest' : 'Deepest'} ${of.class} channels`}
        columns={maySuspend ? [...columns, action] : columns}
        rows={rows}
        keyOf={({ key }) => keyText(key)}
        empty={
          of.backlog !== null && (
            <Empty title="Nothing waits here">A channel exists only while something waits in it.</Empty>
          )
        }
      />
      {limit === undefined && rows.length === TOP && (
        <footer className="row end padded">
          <a href={linkWith({ limit: MOST })}>Show up to {MOST}</a>
        </footer>
      )}
    </Card>
  );
}
