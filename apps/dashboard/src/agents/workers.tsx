import type { ReactNode } from 'react';
import type { Page, WorkerListing } from '#contracts';
import { useGet } from '../api/queries.js';
import { Empty, Loaded, Table, Time, type Column } from '../kit/index.js';
import { AgentLink, Load } from './parts.js';

const COLUMNS: Column<WorkerListing>[] = [
  { title: 'Agent', cell: ({ agent_id }) => <AgentLink id={agent_id} /> },
  { title: 'Version', minor: true, cell: ({ version }) => version },
  { title: 'Environment', minor: true, cell: ({ environment }) => environment },
  { title: 'Worker', grow: true, cell: ({ worker_id }) => <code>{worker_id}</code> },
  { title: 'Slots in use', right: true, cell: ({ busy, slots }) => <Load busy={busy} slots={slots} /> },
  {
    title: 'Last seen',
    right: true,
    minor: true,
    cell: ({ last_seen_at }) => last_seen_at && <Time at={last_seen_at} />,
  },
];

export function Workers({ agent, fits }: { agent?: string; fits?: (row: WorkerListing) => boolean }): ReactNode {
  return (
    <Loaded query={useGet<Page<WorkerListing>>('/v1/agents/workers', { agent })}>
      {({ items }) => (
        <Table
          label="Online workers"
          columns={COLUMNS}
          rows={fits ? items.filter(fits) : items}
          keyOf={(row) => `${row.worker_id} ${row.agent_id} ${row.version}`}
          empty={
            <Empty icon="alert" title="No worker is online">
              Start one with <code>handbrain worker FILE</code>.
            </Empty>
          }
        />
      )}
    </Loaded>
  );
}
