import { Controller, Get, Put } from '@nestjs/common';
import { ApiBody, ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import { Refusal, type Bearer, type Identity } from '#contracts';
import { checkQuotas, field, Optional, QuotasDto } from '#contracts/dto';
import { Backend } from '../backend.js';
import { AdminOnly, Caller, CallerWithRole, ForOverseers, ForReaders, IsOperator } from '../http/auth.js';
import { CheckedQuery, FileBody, Nothing } from '../http/inputs.js';
import { ApiGroup } from '../http/openapi.js';
import { UsagePageDto } from './responses.js';

const OPERATOR = 'the operator, who is an administrator of the tenant "default"';

class UsageQuery {
  @Optional(field.name, 'The default is the caller. Only an administrator or a viewer may name another.')
  user?: string;

  @Optional(field.identifier, "The default is the caller's. Only the operator may name another.")
  tenant?: string;
}

@ApiGroup('quotas')
@Controller('v1/quotas')
export class QuotasController {
  constructor(private readonly backend: Backend) {}

  @Get()
  @ForOverseers()
  @ApiOperation({ summary: 'Read the quotas that the tenant has set' })
  @ApiOkResponse({ type: QuotasDto })
  async get(
    @Caller() { tenant }: Identity,
    @IsOperator() operator: boolean,
    @CheckedQuery(Nothing) _query: object,
  ): Promise<QuotasDto> {
    const quotas = await this.backend.state('quotas', { tenant });
    return { quotas: quotas.filter((quota) => operator || quota.tenant === undefined) };
  }

  @Put()
  @AdminOnly()
  @ApiOperation({ summary: 'Replace all quotas that the tenant has set' })
  @ApiBody({ type: QuotasDto })
  @ApiOkResponse({ type: QuotasDto })
  async put(
    @Caller() { tenant }: Identity,
    @IsOperator() operator: boolean,
    @FileBody() body: unknown,
  ): Promise<QuotasDto> {
    const quotas = checkQuotas(body);
    if (!operator && quotas.some((quota) => quota.tenant !== undefined))
      throw new Refusal('forbidden', `A tenant's quota is set only by ${OPERATOR}`);
    await this.backend.registry('putQuotas', { tenant, quotas });
    return { quotas };
  }

  @Get('usage')
  @ForReaders()
  @ApiOperation({ summary: 'Read the quotas that bind a user, and what is used of them' })
  @ApiOkResponse({ type: UsagePageDto })
  async usage(
    @CallerWithRole() by: Bearer,
    @IsOperator() operator: boolean,
    @CheckedQuery(UsageQuery) { tenant = by.tenant, user = by.user }: UsageQuery,
  ): Promise<UsagePageDto> {
    if (tenant !== by.tenant && !operator) throw new Refusal('forbidden', `Another tenant is read only by ${OPERATOR}`);
    if (user !== by.user && by.role === 'user')
      throw new Refusal('forbidden', "Another user's quota is read only by an administrator or a viewer");
    return { items: await this.backend.state('quotaUsage', { tenant, user }), next_cursor: null };
  }
}
