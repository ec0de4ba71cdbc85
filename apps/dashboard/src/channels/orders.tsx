import type { ReactNode } from 'react';
import type { Rate, SuspensionView } from '#contracts';
import { useMe } from '../api/me.js';
import { formatNumber } from '../format.js';
import { Card, Table, Time, type Column } from '../kit/index.js';
import { KeyLink, keyText } from './keys.js';
import { Resume } from './suspending.js';

// What operators have ordered for the channels.

const SUSPENSIONS: Column<SuspensionView>[] = [
  { title: 'Channel', grow: true, cell: ({ key }) => <KeyLink of={key} /> },
  { title: 'Ends', right: true, cell: ({ until }) => (until === null ? 'When it is resumed' : <Time at={until} />) },
];
const RESUME: Column<SuspensionView> = { title: 'Action', right: true, cell: (row) => <Resume suspension={row} /> };

const RATES: Column<Rate>[] = [
  { title: 'User', cell: ({ user }) => user ?? <span className="muted">Each user</span> },
  { title: 'Model', grow: true, cell: ({ model }) => model ?? <span className="muted">All together</span> },
  { title: 'New tasks', right: true, cell: ({ limit, per }) => `${formatNumber(limit)} per ${per}` },
];

export function Suspensions({ rows }: { rows: SuspensionView[] }): ReactNode {
  const columns = useMe().role === 'admin' ? [...SUSPENSIONS, RESUME] : SUSPENSIONS;
  if (rows.length === 0) return null;
  return (
    <Card flush title="Suspensions">
      <Table label="Suspensions in force" columns={columns} rows={rows} keyOf={({ key }) => keyText(key)} />
    </Card>
  );
}

export function Rates({ rows }: { rows: Rate[] }): ReactNode {
  if (rows.length === 0) return null;
  return (
    <Card flush title="Rates">
      <Table label="Rates in force" columns={RATES} rows={rows} keyOf={keyText} />
    </Card>
  );
}
