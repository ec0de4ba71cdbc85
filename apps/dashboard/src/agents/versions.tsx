import type { ReactNode } from 'react';
import type { AgentBacklog, AgentListing } from '#contracts';
import { useReport } from '../channels/report.js';
import { formatAge, formatNumber } from '../format.js';
import { Badge, Table, type Column } from '../kit/index.js';
import { linkTo } from '../place.js';
import { AgentLink, AvailabilityBadge, Load } from './parts.js';

const nameOf = ({ agent_id, version, environment }: AgentListing | AgentBacklog): string =>
  `${agent_id} ${version} ${environment}`;

export const linkToQueued = (agent: string): string => linkTo('/tasks', { agent, state: 'queued', order: 'oldest' });

const COLUMNS: Column<AgentListing>[] = [
  { title: 'Agent', cell: ({ agent_id }) => <AgentLink id={agent_id} /> },
  { title: 'Status', cell: ({ availability }) => <AvailabilityBadge of={availability} /> },
  {
    title: 'Version',
    cell: ({ version, current }) => (
      <span title={version}>
        {!current && <Badge>Not current</Badge>} {version}
      </span>
    ),
  },
  { title: 'Environment', minor: true, cell: ({ environment }) => environment },
  {
    title: 'Capabilities',
    grow: true,
    minor: true,
    cell: ({ capabilities }) => <span className="muted">{capabilities.map(({ name }) => name).join(', ')}</span>,
  },
  { title: 'Workers', right: true, minor: true, cell: ({ workers }) => workers },
  {
    title: 'Slots in use',
    right: true,
    cell: ({ current_load, slots }) => <Load busy={Math.round(current_load * slots)} slots={slots} />,
  },
];

function Waiting({ of }: { of?: AgentBacklog }): ReactNode {
  if (!of) return <span className="muted">0</span>;
  return (
    <>
      <a href={linkToQueued(of.agent_id)}>{formatNumber(of.backlog)}</a>
      <span className="muted"> for {formatAge(of.age_ms)}</span>
    </>
  );
}

interface VersionsProps {
  rows: AgentListing[];
  action?: (row: AgentListing) => ReactNode;
  empty?: ReactNode;
}

/** A row for each version and environment. Those who may see the channels also see what waits for it. */
export function Versions({ rows, action, empty }: VersionsProps): ReactNode {
  const backlogs = useReport().data?.agents;
  const waiting = new Map(backlogs?.map((one) => [nameOf(one), one]));
  const columns = [...COLUMNS];
  if (backlogs)
    columns.push({ title: 'Waiting', right: true, cell: (row) => <Waiting of={waiting.get(nameOf(row))} /> });
  if (action) columns.push({ title: 'Action', right: true, cell: action });
  return <Table label="Agents and their versions" columns={columns} rows={rows} keyOf={nameOf} empty={empty} />;
}
