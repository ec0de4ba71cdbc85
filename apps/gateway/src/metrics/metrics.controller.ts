import { Controller, Get, Res } from '@nestjs/common';
import { ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { ADMIN, STATS_RANGES, type Identity, type Me, type Stats, type StatsRange } from '#contracts';
import { field, Optional } from '#contracts/dto';
import { METRICS_TYPE, scrape } from '#service';
import { Backend } from '../backend.js';
import { Caller, ForOverseers, WholeCaller } from '../http/auth.js';
import { CheckedQuery, Nothing } from '../http/inputs.js';
import { ApiGroup } from '../http/openapi.js';
import { StatsDto } from './responses.js';

class StatsQuery {
  @Optional(field.oneOf(STATS_RANGES), 'How far back it goes. The default is `1h`.') range?: StatsRange;
}

@ApiGroup('metrics')
@Controller()
export class MetricsController {
  constructor(private readonly backend: Backend) {}

  @Get('v1/stats')
  @ForOverseers()
  @ApiOperation({ summary: "Read the tenant's throughput, latency, backlog and cost over time" })
  @ApiOkResponse({ type: StatsDto })
  stats(@Caller() { tenant }: Identity, @CheckedQuery(StatsQuery) { range = '1h' }: StatsQuery): Promise<Stats> {
    return this.backend.state('stats', { tenant, range });
  }

  @Get('metrics')
  @ForOverseers()
  @ApiOperation({ summary: "Scrape the tenant's series in this process. The operator is given every tenant's." })
  @ApiOkResponse({ content: { 'text/plain': { schema: { type: 'string' } } } })
  async metrics(
    @WholeCaller() me: Me,
    @CheckedQuery(Nothing) _query: object,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<string> {
    // A series without a tenant is about the mesh itself, which is the business of the operator's tenant.
    const text = await scrape((tenant = ADMIN.tenant) => me.operator || tenant === me.tenant);
    reply.type(METRICS_TYPE);
    return text;
  }
}
