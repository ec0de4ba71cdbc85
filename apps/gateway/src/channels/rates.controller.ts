import { Controller, Get, Put } from '@nestjs/common';
import { ApiBody, ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import { seesAll, type Bearer, type Identity } from '#contracts';
import { checkRates, RatesDto } from '#contracts/dto';
import { Backend } from '../backend.js';
import { AdminOnly, Caller, CallerWithRole, ForReaders } from '../http/auth.js';
import { CheckedQuery, FileBody, Nothing } from '../http/inputs.js';
import { ApiGroup } from '../http/openapi.js';

@ApiGroup('rates')
@Controller('v1/rates')
export class RatesController {
  constructor(private readonly backend: Backend) {}

  @Get()
  @ForReaders()
  @ApiOperation({ summary: "Read how fast each user's new roots may start" })
  @ApiOkResponse({ type: RatesDto })
  async get(@CallerWithRole() by: Bearer, @CheckedQuery(Nothing) _query: object): Promise<RatesDto> {
    const { rates } = await this.backend.state('directory', { tenant: by.tenant });
    return { rates: rates.filter(({ user = by.user }) => seesAll(by) || user === by.user) };
  }

  @Put()
  @AdminOnly()
  @ApiOperation({ summary: 'Replace all rates' })
  @ApiBody({ type: RatesDto })
  @ApiOkResponse({ type: RatesDto })
  async put(@Caller() { tenant }: Identity, @FileBody() body: unknown): Promise<RatesDto> {
    const rates = checkRates(body);
    await this.backend.registry('putRates', { tenant, rates });
    return { rates };
  }
}
