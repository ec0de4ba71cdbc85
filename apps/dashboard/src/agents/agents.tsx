import type { ReactNode } from 'react';
import type * as C from '#contracts';
import { seesAll, useMe } from '../api/me.js';
import { useGet } from '../api/queries.js';
import { Card, Empty, Loaded, Page, Tabs, TextFilter, type Tab } from '../kit/index.js';
import { usePlace } from '../place.js';
import { Agent } from './agent.js';
import './agents.css';
import { AuditTable, RefusalTable } from './audit.js';
import { Versions } from './versions.js';
import { Workers } from './workers.js';

function Directory(): ReactNode {
  const me = useMe();
  const wanted = usePlace().params.q?.trim().toLowerCase() ?? '';
  const listed = useGet<C.Page<C.AgentListing>>('/v1/agents');
  const audit = useGet<C.Audit>('/v1/agents/audit');
  const agents = (listed.data?.items ?? []).filter(({ agent_id, capabilities }) =>
    [agent_id, ...capabilities.map(({ name }) => name)].some((name) => name.toLowerCase().includes(wanted)),
  );
  const ids = new Set(agents.map(({ agent_id }) => agent_id));
  const fits = ({ agent_id }: { agent_id: string }): boolean => ids.has(agent_id);
  const items = audit.data?.items.filter(fits) ?? [];
  const refusals = audit.data?.refusals.filter(fits) ?? [];

  const tabs: Tab[] = [
    { id: 'agents', title: 'Agents', count: ids.size, panel: <Versions rows={agents} /> },
    ...(seesAll(me) ? [{ id: 'workers', title: 'Workers', panel: <Workers fits={fits} /> }] : []),
    {
      id: 'audit',
      title: 'Audit',
      count: items.flatMap(({ findings }) => findings).length,
      panel: <Loaded query={audit}>{() => <AuditTable rows={items} />}</Loaded>,
    },
    {
      id: 'refusals',
      title: 'Refusals',
      count: refusals.reduce((sum, { count }) => sum + count, 0),
      panel: <Loaded query={audit}>{() => <RefusalTable rows={refusals} />}</Loaded>,
    },
  ];
  const none = wanted ? (
    <Empty icon="search" title="No agent fits" />
  ) : (
    <Empty icon="agents" title="No agent has registered">
      Serve some with <code>handbrain worker FILE</code>.
    </Empty>
  );

  return (
    <Page
      title="Agents"
      about="Who can take work, how busy they are, and whether they keep to what they declare."
      actions={<TextFilter search param="q" label="Agent or capability" />}
    >
      <Card flush>
        <Loaded query={listed}>{() => (agents.length > 0 ? <Tabs label="Views" tabs={tabs} /> : none)}</Loaded>
      </Card>
    </Page>
  );
}

export function Agents({ id }: { id?: string }): ReactNode {
  return id === undefined ? <Directory /> : <Agent id={id} />;
}
