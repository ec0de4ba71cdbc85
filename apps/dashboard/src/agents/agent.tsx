import type { ReactNode } from 'react';
import type * as C from '#contracts';
import { seesAll, useMe } from '../api/me.js';
import { useGet } from '../api/queries.js';
import { Card, Empty, Loaded, Notice, Page } from '../kit/index.js';
import { linkTo } from '../place.js';
import { AuditTable, RefusalTable } from './audit.js';
import { Capabilities } from './capabilities.js';
import { Maintenance, MakeCurrent } from './orders.js';
import { AvailabilityBadge } from './parts.js';
import { Versions } from './versions.js';
import { Workers } from './workers.js';

function Details({ agent, versions }: { agent: C.AgentListing; versions: C.AgentListing[] }): ReactNode {
  const me = useMe();
  const audit = useGet<C.Audit>('/v1/agents/audit', { agent: agent.agent_id });
  const mayChoose = me.role === 'admin' && versions.some(({ current }) => !current);
  return (
    <>
      {agent.maintenance !== undefined && <Notice>In maintenance, so it starts no new run: {agent.maintenance}</Notice>}
      <Card flush title="Versions">
        <Versions rows={versions} action={mayChoose ? (row) => <MakeCurrent agent={row} /> : undefined} />
      </Card>
      {seesAll(me) && (
        <Card flush title="Workers">
          <Workers agent={agent.agent_id} />
        </Card>
      )}
      <Card flush title="Audit">
        <Loaded query={audit}>{({ items }) => <AuditTable rows={items} />}</Loaded>
      </Card>
      <Card flush title="Refusals">
        <Loaded query={audit}>{({ refusals }) => <RefusalTable rows={refusals} />}</Loaded>
      </Card>
      <Capabilities agent={agent} />
    </>
  );
}

export function Agent({ id }: { id: string }): ReactNode {
  const { role } = useMe();
  const versions = useGet<C.Page<C.AgentListing>>('/v1/agents', { agent: id });
  const agent = versions.data?.items.find(({ current }) => current) ?? versions.data?.items[0];
  return (
    <Page
      title={id}
      trail={
        <small>
          <a href={linkTo('/agents')}>Agents</a>
        </small>
      }
      badge={agent && <AvailabilityBadge of={agent.availability} />}
      about={agent?.model && `Model: ${agent.model}`}
      actions={
        agent && (
          <>
            <a className="button" href={linkTo('/tasks', { agent: id })}>
              Its tasks
            </a>
            {role === 'admin' && <Maintenance agent={agent} />}
          </>
        )
      }
    >
      <Loaded query={versions}>
        {({ items }) =>
          agent ? (
            <Details agent={agent} versions={items} />
          ) : (
            <Empty icon="search" title="No such agent has registered" />
          )
        }
      </Loaded>
    </Page>
  );
}
