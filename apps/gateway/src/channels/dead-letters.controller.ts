import { Controller, Delete, Get, HttpCode, Param, Post } from '@nestjs/common';
import { ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import type { DeadLetter, Me, Page } from '#contracts';
import { Optional } from '#contracts/dto';
import { AdminOnly, ForOverseers, WholeCaller } from '../http/auth.js';
import { CheckedBody, CheckedQuery, digits, Nothing } from '../http/inputs.js';
import { ApiGroup } from '../http/openapi.js';
import { DeadLetters } from './dead-letters.js';
import { DeadLetterPageDto, RemovedLetterDto } from './responses.js';

class LettersQuery {
  @Optional(digits(1, 100), 'The most letters on a page. The default is 50.')
  limit?: string;

  @Optional(digits(1, 1e14), 'The `next_cursor` of the page before.')
  cursor?: string;
}

@ApiGroup('channels')
@Controller('v1/channels/dead-letters')
export class DeadLettersController {
  constructor(private readonly letters: DeadLetters) {}

  @Get()
  @ForOverseers()
  @ApiOperation({ summary: 'List the commands that the inbox gave up, as they kept failing' })
  @ApiOkResponse({ type: DeadLetterPageDto })
  list(
    @WholeCaller() me: Me,
    @CheckedQuery(LettersQuery) { limit = '50', cursor }: LettersQuery,
  ): Promise<Page<DeadLetter>> {
    return this.letters.list(me, Number(limit), cursor);
  }

  @Post(':id/replay')
  @AdminOnly()
  @HttpCode(200)
  @ApiOperation({ summary: "Send a dead letter again, at the end of its session's channel" })
  @ApiOkResponse({ type: RemovedLetterDto })
  async replay(
    @WholeCaller() me: Me,
    @Param('id') id: string,
    @CheckedBody(Nothing) _body: object,
  ): Promise<RemovedLetterDto> {
    await this.letters.settle(me, id, 'replay');
    return { id };
  }

  @Delete(':id')
  @AdminOnly()
  @ApiOperation({ summary: 'Discard a dead letter' })
  @ApiOkResponse({ type: RemovedLetterDto })
  async discard(
    @WholeCaller() me: Me,
    @Param('id') id: string,
    @CheckedQuery(Nothing) _query: object,
  ): Promise<RemovedLetterDto> {
    await this.letters.settle(me, id, 'discard');
    return { id };
  }
}
