import type { ReactNode } from 'react';
import type { ChannelClass, ChannelClassName, ChannelReport } from '#contracts';
import { inWords } from '../format.js';
import { Card, Facts, Loaded, Page, Tabs, type Tab } from '../kit/index.js';
import { usePlace } from '../place.js';
import { Backlogs } from './backlogs.js';
import './channels.css';
import { DeadLetters, useDeadLetters } from './dead-letters.js';
import { Rates, Suspensions } from './orders.js';
import { suspensionsIn, Unanswered, useReport } from './report.js';
import { SuspendByName } from './suspending.js';

/** What waits in each class. Readers of the others keep their own cursors. */
const HOLDS: Partial<Record<ChannelClassName, string>> = {
  user: 'New tasks that have not started, by user and model. A user who floods the mesh is at the top.',
  work: 'Every turn that no worker has claimed, by session. A task that nothing takes is among the oldest.',
  inbox: 'Commands whose runtime is away or busy, by session.',
};

function Contract({ of: { contract, consumers } }: { of: ChannelClass }): ReactNode {
  const parts = Object.entries({ ...contract }).map(([part, text]): [string, string] => [inWords(part), text]);
  return (
    <Card title="Contract">
      <div className="contract">
        <Facts of={{ ...Object.fromEntries(parts), 'Consumers online': consumers.join(', ') }} />
      </div>
    </Card>
  );
}

function tabOf(one: ChannelClass, report: ChannelReport): Tab {
  const holds = HOLDS[one.class];
  return {
    id: one.class,
    title: inWords(one.class),
    count: one.backlog ?? undefined,
    panel: (
      <>
        <p className="muted">{holds ?? 'Its readers keep their own cursors, so nothing waits in this class.'}</p>
        {holds && <Backlogs of={one} suspensions={suspensionsIn(report)} />}
        <Suspensions rows={one.suspensions} />
        {one.class === 'user' && <Rates rows={report.rates} />}
        <Contract of={one} />
      </>
    ),
  };
}

export function Channels(): ReactNode {
  const report = useReport(usePlace().params.limit);
  const count = useDeadLetters().data?.items.length;
  const letters: Tab = { id: 'dead-letters', title: 'Dead letters', count, panel: <DeadLetters /> };
  return (
    <Page title="Channels" about="What waits, by class and key." actions={<SuspendByName />}>
      <Loaded query={report}>
        {(found) => (
          <>
            <Unanswered report={found} />
            <Tabs label="Classes" tabs={[...found.items.map((one) => tabOf(one, found)), letters]} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
