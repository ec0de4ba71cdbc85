import { Controller, Delete, Get, HttpCode, Param, Post } from '@nestjs/common';
import { ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import { ChannelError } from '#channels';
import { Refusal, type DeadLetter, type Page } from '#contracts';
import { Optional } from '#contracts/dto';
import { Mesh } from '#service';
import { AdminOnly, ForOverseers } from '../http/auth.js';
import { CheckedBody, CheckedQuery, digits, Nothing } from '../http/inputs.js';
import { ApiGroup } from '../http/openapi.js';
import { DeadLetterPageDto, RemovedLetterDto } from './responses.js';

class LettersQuery {
  @Optional(digits(1, 100), 'The most letters on a page. The default is 50.')
  limit?: string;

  @Optional(digits(1, 1e14), 'The `next_cursor` of the page before.')
  cursor?: string;
}

function refuse(error: unknown, id?: string): never {
  const code = error instanceof ChannelError ? error.code : 'unavailable';
  if (code === 'not_found') throw new Refusal(code, `There is no dead letter ${JSON.stringify(id)}`);
  throw new Refusal(code === 'channel_full' ? 'busy' : 'unavailable', `The inbox: ${(error as Error).message}`);
}

/** A command travels in an envelope. Anything else is shown as it came. */
const commandIn = (message: unknown): unknown => (message as { data?: unknown } | null)?.data ?? message;

@ApiGroup('channels')
@Controller('v1/channels/dead-letters')
export class DeadLettersController {
  constructor(private readonly mesh: Mesh) {}

  @Get()
  @ForOverseers()
  @ApiOperation({ summary: 'List the commands that the inbox gave up, as they kept failing' })
  @ApiOkResponse({ type: DeadLetterPageDto })
  async list(@CheckedQuery(LettersQuery) { limit = '50', cursor }: LettersQuery): Promise<Page<DeadLetter>> {
    const size = Number(limit);
    const letters = await this.mesh.bus.inbox.deadLetters({ after: cursor, limit: size + 1 }).catch(refuse);
    const items = letters
      .slice(0, size)
      .map(({ key, data, ...rest }) => ({ ...rest, key: { session_key: key }, command: commandIn(data) }));
    return { items, next_cursor: letters.length > size ? (items.at(-1)?.id ?? null) : null };
  }

  @Post(':id/replay')
  @AdminOnly()
  @HttpCode(200)
  @ApiOperation({ summary: "Send a dead letter again, at the end of its session's channel" })
  @ApiOkResponse({ type: RemovedLetterDto })
  async replay(@Param('id') id: string, @CheckedBody(Nothing) _body: object): Promise<RemovedLetterDto> {
    await this.mesh.bus.inbox.replay(id).catch((error: unknown) => refuse(error, id));
    return { id };
  }

  @Delete(':id')
  @AdminOnly()
  @ApiOperation({ summary: 'Discard a dead letter' })
  @ApiOkResponse({ type: RemovedLetterDto })
  async discard(@Param('id') id: string, @CheckedQuery(Nothing) _query: object): Promise<RemovedLetterDto> {
    await this.mesh.bus.inbox.discard(id).catch((error: unknown) => refuse(error, id));
    return { id };
  }
}
