import { Controller, Get, HttpCode, Post } from '@nestjs/common';
import { ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import { parseDuration, type ChannelReport, type Identity, type Resumption, type SuspensionView } from '#contracts';
import type { Me } from '#contracts';
import { assertNamesChannel, Optional, ResumeDto, SuspendDto } from '#contracts/dto';
import { Backend } from '../backend.js';
import { AdminOnly, Caller, ForOverseers, WholeCaller } from '../http/auth.js';
import { CheckedBody, CheckedQuery, digits } from '../http/inputs.js';
import { ApiGroup } from '../http/openapi.js';
import { suspensionView } from './backlogs.js';
import { ChannelReportDto, ResumptionDto, SuspensionDto } from './responses.js';
import { Survey } from './survey.js';

class ReportQuery {
  @Optional(digits(1, 100), "How many of each class's deepest channels, and of its oldest. The default is 10.")
  limit?: string;
}

@ApiGroup('channels')
@Controller('v1/channels')
export class ChannelsController {
  constructor(
    private readonly backend: Backend,
    private readonly survey: Survey,
  ) {}

  @Get()
  @ForOverseers()
  @ApiOperation({ summary: 'List the classes of channel, with their contracts and their deepest and oldest backlogs' })
  @ApiOkResponse({ type: ChannelReportDto })
  list(@WholeCaller() me: Me, @CheckedQuery(ReportQuery) { limit = '10' }: ReportQuery): Promise<ChannelReport> {
    return this.survey.report(me, Number(limit));
  }

  @Post('suspend')
  @AdminOnly()
  @HttpCode(200)
  @ApiOperation({ summary: "Stop a user's new roots, or a session's turns, from starting" })
  @ApiOkResponse({ type: SuspensionDto })
  async suspend(
    @Caller() { tenant }: Identity,
    @CheckedBody(SuspendDto) { key, for: period }: SuspendDto,
  ): Promise<SuspensionView> {
    assertNamesChannel(key);
    const until = period === undefined ? null : Date.now() + parseDuration(period);
    await this.backend.registry('suspend', { tenant, key, until });
    return suspensionView({ key, until });
  }

  @Post('resume')
  @AdminOnly()
  @HttpCode(200)
  @ApiOperation({ summary: 'End the suspension of exactly this key' })
  @ApiOkResponse({ type: ResumptionDto })
  async resume(@Caller() { tenant }: Identity, @CheckedBody(ResumeDto) { key }: ResumeDto): Promise<Resumption> {
    assertNamesChannel(key);
    return { key, was_suspended: await this.backend.registry('resume', { tenant, key }) };
  }
}
