import { Controller, Get } from '@nestjs/common';
import { ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import { INBOX_KINDS, Refusal, seesAll } from '#contracts';
import type { Bearer, InboxFilter, InboxItem, InboxKind, Page } from '#contracts';
import { field, Optional } from '#contracts/dto';
import { Backend } from '../backend.js';
import { CallerWithRole, ForReaders } from '../http/auth.js';
import { CheckedQuery, digits } from '../http/inputs.js';
import { ApiGroup } from '../http/openapi.js';
import { InboxPageDto } from './responses.js';

class InboxQuery implements InboxFilter {
  @Optional(field.oneOf(INBOX_KINDS), 'Only items of this kind.')
  kind?: InboxKind;

  @Optional(field.name, 'Only items for this user. A user can name only themselves.')
  to?: string;

  @Optional(field.name, 'Only items of this tree.')
  root_id?: string;

  @Optional(digits(1, 500), 'The most items on a page. The default is 50.')
  limit?: string;

  @Optional(field.name, 'The `next_cursor` of the page before.')
  cursor?: string;
}

@ApiGroup('inbox')
@Controller('v1/inbox')
export class InboxController {
  constructor(private readonly backend: Backend) {}

  @Get()
  @ForReaders()
  @ApiOperation({ summary: 'List what waits for a person. A page may be short, or empty, and still have a cursor.' })
  @ApiOkResponse({ type: InboxPageDto })
  list(@CallerWithRole() by: Bearer, @CheckedQuery(InboxQuery) query: InboxQuery): Promise<Page<InboxItem>> {
    const { limit = '50', cursor, ...filter } = query;
    if (!seesAll(by) && (filter.to ??= by.user) !== by.user)
      throw new Refusal('forbidden', "Only an administrator or a viewer can list another user's inbox");
    return this.backend.state('inbox', { by, filter, limit: Number(limit), cursor });
  }
}
