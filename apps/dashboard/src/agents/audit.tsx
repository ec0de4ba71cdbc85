import type { ReactNode } from 'react';
import type { AuditItem, RefusalGroup } from '#contracts';
import { formatDuration, formatNumber, inWords } from '../format.js';
import { Empty, Icon, Table, Time, type Column } from '../kit/index.js';
import { linkToTask } from '../place.js';
import { AgentLink } from './parts.js';

const figure = (count: number): ReactNode => (count > 0 ? formatNumber(count) : <span className="muted">0</span>);
const millis = (value?: number | null): ReactNode =>
  typeof value === 'number' ? formatDuration(value) : <span className="muted">–</span>;

function Capability({ agent_id, agent_version, capability, findings }: AuditItem): ReactNode {
  return (
    <>
      <AgentLink id={agent_id} /> <span className="muted">{agent_version} ·</span> {capability}
      {findings.map((finding) => (
        <div key={finding} className="finding" data-tone="warn">
          <Icon name="alert" />
          {finding}
        </div>
      ))}
    </>
  );
}

const AUDIT: Column<AuditItem>[] = [
  { title: 'Capability and findings', grow: true, cell: (row) => <Capability {...row} /> },
  { title: 'Runs', right: true, cell: ({ observed }) => figure(observed.runs) },
  { title: 'Declared time', right: true, minor: true, cell: ({ declared }) => millis(declared.avg_latency_ms) },
  { title: 'Mean time', right: true, minor: true, cell: ({ observed }) => millis(observed.avg_latency_ms) },
  { title: 'Failed or lost', right: true, cell: ({ observed }) => figure(observed.failed + observed.lost) },
  { title: 'Reworked', right: true, minor: true, cell: ({ observed }) => figure(observed.reworked) },
  {
    title: 'Refused',
    right: true,
    minor: true,
    cell: ({ observed }) => figure(observed.decline + observed.timeout + observed.unfit),
  },
  { title: 'Bad input', right: true, minor: true, cell: ({ observed }) => figure(observed.input_violations) },
  { title: 'Bad output', right: true, minor: true, cell: ({ observed }) => figure(observed.output_violations) },
];

const REFUSALS: Column<RefusalGroup>[] = [
  { title: 'Agent', cell: ({ agent_id }) => <AgentLink id={agent_id} /> },
  { title: 'Capability', minor: true, cell: ({ capability }) => capability },
  { title: 'Cause', minor: true, cell: ({ code }) => inWords(code) },
  { title: 'Latest reason', grow: true, cell: ({ reason }) => <span className="wrapped">{reason}</span> },
  { title: 'Times', right: true, cell: ({ count }) => formatNumber(count) },
  {
    title: 'Latest task',
    right: true,
    cell: ({ task_id, timestamp }) => (
      <a href={linkToTask(task_id)}>
        <Time at={timestamp} />
      </a>
    ),
  },
];

/** Those with findings come first. */
export function AuditTable({ rows }: { rows: AuditItem[] }): ReactNode {
  return (
    <Table
      label="Declared against observed"
      columns={AUDIT}
      rows={rows.toSorted((a, b) => b.findings.length - a.findings.length)}
      keyOf={({ agent_id, agent_version, capability }) => `${agent_id} ${agent_version} ${capability}`}
      empty={<Empty icon="agents" title="Nothing to audit" />}
    />
  );
}

export function RefusalTable({ rows }: { rows: RefusalGroup[] }): ReactNode {
  return (
    <Table
      label="Refusals by reason"
      columns={REFUSALS}
      rows={rows}
      keyOf={(_, nth) => nth}
      empty={<Empty title="No refusals in the last week" />}
    />
  );
}
