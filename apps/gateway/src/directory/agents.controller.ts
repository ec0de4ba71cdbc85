import { applyDecorators, Controller, Delete, Get, Param, Put } from '@nestjs/common';
import { ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import { searchAgents } from '#contracts';
import type { AgentListing, AgentOrder, AgentQuery, Audit, Bearer, Identity, Page, WorkerListing } from '#contracts';
import { AgentFilterDto, field, Optional, Required } from '#contracts/dto';
import { Backend } from '../backend.js';
import { AdminOnly, Caller, CallerWithRole, ForOverseers, ForReaders } from '../http/auth.js';
import { CheckedBody, CheckedQuery, digits, Nothing } from '../http/inputs.js';
import { ApiGroup } from '../http/openapi.js';
import { assertUnneeded } from './forgetting.js';
import { AgentPageDto, AuditDto, WorkerPageDto } from './responses.js';

class SearchQuery extends AgentFilterDto {
  @Optional(digits(0, Number.MAX_SAFE_INTEGER), 'Only capabilities that take an input of so many tokens.')
  input_tokens?: string;
}

class OneAgentQuery {
  @Optional(field.identifier, 'Only this agent.')
  agent?: string;
}

class MaintenanceDto {
  @Optional(field.text(1000), 'What the tasks that wait for it are told.')
  reason?: string;
}

class CurrentVersionDto {
  @Required(field.identifier, 'A version that has registered.')
  version!: string;
}

function OrderRoute(route: MethodDecorator, summary: string): MethodDecorator {
  const answer = ApiOkResponse({ type: AgentPageDto, description: "The agent's versions, after the change." });
  return applyDecorators(route, AdminOnly(), ApiOperation({ summary }), answer);
}

type Listings = Promise<Page<AgentListing>>;

@ApiGroup('directory')
@Controller('v1/agents')
export class AgentsController {
  constructor(private readonly backend: Backend) {}

  @Get()
  @ForReaders()
  @ApiOperation({ summary: 'Search the agents that have registered' })
  @ApiOkResponse({ type: AgentPageDto })
  agents(@Caller() { tenant }: Identity, @CheckedQuery(SearchQuery) { input_tokens, ...query }: SearchQuery): Listings {
    return this.search(tenant, { ...query, input_tokens: Number(input_tokens ?? 0) });
  }

  @Get('audit')
  @ForReaders()
  @ApiOperation({ summary: 'Set each declaration against what was seen, and list recent refusals by reason' })
  @ApiOkResponse({ type: AuditDto })
  audit(@CallerWithRole() by: Bearer, @CheckedQuery(OneAgentQuery) { agent }: OneAgentQuery): Promise<Audit> {
    return this.backend.state('audit', { by, agent });
  }

  @Get('workers')
  @ForOverseers()
  @ApiOperation({ summary: 'List the workers that are online, with the agents that they serve' })
  @ApiOkResponse({ type: WorkerPageDto })
  async workers(
    @Caller() { tenant }: Identity,
    @CheckedQuery(OneAgentQuery) { agent }: OneAgentQuery,
  ): Promise<Page<WorkerListing>> {
    const all = await this.backend.state('workers', { tenant });
    const nameOf = ({ agent_id, version, worker_id }: WorkerListing): string => `${agent_id} ${version} ${worker_id}`;
    const items = all.filter(({ agent_id }) => agent_id === (agent ?? agent_id));
    return { items: items.sort((a, b) => nameOf(a).localeCompare(nameOf(b), 'en')), next_cursor: null };
  }

  @OrderRoute(Put(':id/maintenance'), 'Have an agent take no new runs. Those under way go on.')
  maintain(
    @Caller() { tenant, user }: Identity,
    @Param('id') agent_id: string,
    @CheckedBody(MaintenanceDto) { reason = `Ordered by ${user}` }: MaintenanceDto,
  ): Listings {
    return this.order({ tenant, agent_id, order: 'maintain', reason });
  }

  @OrderRoute(Delete(':id/maintenance'), "End an agent's maintenance")
  resume(
    @Caller() { tenant }: Identity,
    @Param('id') agent_id: string,
    @CheckedQuery(Nothing) _query: object,
  ): Listings {
    return this.order({ tenant, agent_id, order: 'resume' });
  }

  @OrderRoute(Put(':id/current'), 'Have new runs take this version, until one that is not known yet registers')
  use(
    @Caller() { tenant }: Identity,
    @Param('id') agent_id: string,
    @CheckedBody(CurrentVersionDto) { version }: CurrentVersionDto,
  ): Listings {
    return this.order({ tenant, agent_id, order: 'use', version });
  }

  @OrderRoute(
    Delete(':id/versions/:version'),
    'Forget a version that no worker serves, so that no new task waits for it',
  )
  async forget(
    @CallerWithRole() by: Bearer,
    @Param('id') agent_id: string,
    @Param('version') version: string,
    @CheckedQuery(Nothing) _query: object,
  ): Listings {
    await assertUnneeded(this.backend, by, agent_id, version);
    return this.order({ tenant: by.tenant, agent_id, order: 'forget', version });
  }

  private async order(order: AgentOrder): Listings {
    await this.backend.registry('orderAgent', order);
    return this.search(order.tenant, { agent: order.agent_id });
  }

  /** From state, so that it is answered while the registry is down. */
  private async search(tenant: string, query: AgentQuery): Listings {
    const { agents } = await this.backend.state('directory', { tenant });
    return { items: searchAgents(agents, query), next_cursor: null };
  }
}
