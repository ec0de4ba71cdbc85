import { Controller, Get, Param, Res } from '@nestjs/common';
import { ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { MAX_HISTORY, Refusal, sessionKey, type Session } from '#contracts';
import type { Bearer } from '#contracts';
import { Optional } from '#contracts/dto';
import { Backend } from './backend.js';
import { ResumeQuery } from './events/cursors.js';
import { Streams } from './events/streams.js';
import { CallerWithRole, ForReaders } from './http/auth.js';
import { CheckedQuery, digits } from './http/inputs.js';
import { ApiEventStream, ApiGroup } from './http/openapi.js';
import { SessionDto } from './events/responses.js';

class HistoryQuery {
  @Optional(digits(1, MAX_HISTORY), 'How many root tasks. The default is 100.')
  limit?: string;

  @Optional(digits(1, Number.MAX_SAFE_INTEGER), 'The `next_cursor` of the page after.')
  cursor?: string;
}

@ApiGroup('sessions')
@Controller('v1/sessions/:id')
export class SessionsController {
  constructor(
    private readonly backend: Backend,
    private readonly streams: Streams,
  ) {}

  @Get()
  @ForReaders()
  @ApiOperation({ summary: "Read a session's history and state" })
  @ApiOkResponse({ type: SessionDto })
  async get(
    @CallerWithRole() by: Bearer,
    @Param('id') id: string,
    @CheckedQuery(HistoryQuery) { limit = '100', cursor }: HistoryQuery,
  ): Promise<Session> {
    const before = cursor === undefined ? undefined : Number(cursor);
    const session = await this.backend.state('session', {
      key: sessionKey(by.tenant, id),
      by,
      limit: Number(limit),
      before,
    });
    if (!session) throw new Refusal('not_found', `There is no session ${JSON.stringify(id)}`);
    return session;
  }

  @Get('events')
  @ForReaders()
  @ApiOperation({ summary: "Follow a session's events. It need not exist yet." })
  @ApiEventStream('Its events from the start or the cursor, and then live.')
  events(
    @CallerWithRole() by: Bearer,
    @Param('id') id: string,
    @CheckedQuery(ResumeQuery) { after }: ResumeQuery,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    return this.streams.session(reply, by, id, after);
  }
}
