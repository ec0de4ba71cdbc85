import { Controller, Get } from '@nestjs/common';
import { ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import type { AuditEntry, Identity, Page } from '#contracts';
import { Backend } from '../backend.js';
import { Caller, ForOverseers } from '../http/auth.js';
import { CheckedQuery } from '../http/inputs.js';
import { ApiGroup } from '../http/openapi.js';
import { actorNamed, AuditTrailQuery, momentOf } from './requests.js';
import { AuditTrailPageDto } from './responses.js';

@ApiGroup('audit trail')
@Controller('v1/audit')
export class AuditTrailController {
  constructor(private readonly backend: Backend) {}

  @Get()
  @ForOverseers()
  @ApiOperation({
    summary: 'List who did what on whose behalf. A page may be short, or empty, and still have a cursor.',
  })
  @ApiOkResponse({ type: AuditTrailPageDto })
  list(
    @Caller() { tenant }: Identity,
    @CheckedQuery(AuditTrailQuery) query: AuditTrailQuery,
  ): Promise<Page<AuditEntry>> {
    const { actor, on_behalf_of, action, target, outcome, limit = '50', cursor } = query;
    const [since, until] = [query.since, query.until].map((text) => (text === undefined ? text : momentOf(text)));
    const filter = { actor: actorNamed(actor), on_behalf_of: actorNamed(on_behalf_of), action, target, outcome };
    return this.backend.state('auditTrail', { tenant, filter, since, until, limit: Number(limit), cursor });
  }
}
