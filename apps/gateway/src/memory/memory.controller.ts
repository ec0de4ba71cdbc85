import { randomUUID } from 'node:crypto';
import { applyDecorators, Controller, Get, HttpCode, Param, Post, Put } from '@nestjs/common';
import { ApiCreatedResponse, ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import { assertPersonMay, Refusal, sessionKey } from '#contracts';
import type { Bearer, MemoryEntry, MemoryEntryWithHistory, MemoryMove, Page } from '#contracts';
import { Backend } from '../backend.js';
import { CallerWithRole, ForReaders, ForWriters } from '../http/auth.js';
import { ApiIdempotencyKey, CheckedBody, CheckedQuery, IdempotencyKey, Nothing } from '../http/inputs.js';
import { ApiGroup } from '../http/openapi.js';
import { MemoryAdditionDto, MemoryReasonDto, MemorySearchQuery, MemoryUpdateDto } from './requests.js';
import { MemoryEntryDto, MemoryEntryWithHistoryDto, MemoryPageDto } from './responses.js';

function ChangeRoute(route: MethodDecorator, summary: string): MethodDecorator {
  const answer = ApiOkResponse({ type: MemoryEntryDto, description: 'The entry afterwards. A retired one gets 409.' });
  return applyDecorators(route, ForWriters(), HttpCode(200), ApiOperation({ summary }), ApiIdempotencyKey(), answer);
}

type Key = string | undefined;

@ApiGroup('memory')
@Controller('v1/teams/:name/memory')
export class MemoryController {
  constructor(private readonly backend: Backend) {}

  @Get()
  @ForReaders()
  @ApiOperation({ summary: "Search a team's memory by keyword, or list it" })
  @ApiOkResponse({ type: MemoryPageDto })
  async search(
    @CallerWithRole() by: Bearer,
    @Param('name') team: string,
    @CheckedQuery(MemorySearchQuery) { q, status, limit = '50', cursor }: MemorySearchQuery,
  ): Promise<Page<MemoryEntry>> {
    await this.assertMay(by, 'read', team);
    return this.backend.state('searchMemory', { by, team, q, status, limit: Number(limit), cursor });
  }

  @Post()
  @ForWriters()
  @ApiOperation({ summary: 'Add an entry, which the caller vouches for' })
  @ApiIdempotencyKey()
  @ApiCreatedResponse({ type: MemoryEntryDto, description: 'The new entry, or the one of its scope with that text.' })
  async add(
    @CallerWithRole() by: Bearer,
    @Param('name') team: string,
    @IdempotencyKey() key: Key,
    @CheckedBody(MemoryAdditionDto) { text, scope, user, session_id, expires_in }: MemoryAdditionDto,
  ): Promise<MemoryEntry> {
    if (by.role === 'admin' && session_id !== undefined) user ??= await this.ownerOf(by, session_id);
    return this.move(by, team, { type: 'add', text, scope, user, session_id, expires_in }, key);
  }

  @Get(':id')
  @ForReaders()
  @ApiOperation({ summary: 'Read an entry, with its history' })
  @ApiOkResponse({ type: MemoryEntryWithHistoryDto })
  async get(
    @CallerWithRole() by: Bearer,
    @Param('name') team: string,
    @Param('id') id: string,
    @CheckedQuery(Nothing) _query: object,
  ): Promise<MemoryEntryWithHistory> {
    await this.assertMay(by, 'read', team);
    return this.backend.state('memoryEntry', { by, team, id });
  }

  @ChangeRoute(
    Put(':id'),
    "Change an entry's text or expiry, and vouch for it. That restores a demoted or expired one.",
  )
  update(
    @CallerWithRole() by: Bearer,
    @Param('name') team: string,
    @Param('id') id: string,
    @IdempotencyKey() key: Key,
    @CheckedBody(MemoryUpdateDto) { text, expires_in, reason }: MemoryUpdateDto,
  ): Promise<MemoryEntry> {
    return this.move(by, team, { type: 'update', id, text, expires_in, reason }, key);
  }

  @ChangeRoute(Post(':id/demote'), 'Keep an entry from agents until it is updated')
  demote(
    @CallerWithRole() by: Bearer,
    @Param('name') team: string,
    @Param('id') id: string,
    @IdempotencyKey() key: Key,
    @CheckedBody(MemoryReasonDto) { reason }: MemoryReasonDto,
  ): Promise<MemoryEntry> {
    return this.move(by, team, { type: 'demote', id, reason }, key);
  }

  @ChangeRoute(Post(':id/retire'), 'Take an entry out of use for good')
  retire(
    @CallerWithRole() by: Bearer,
    @Param('name') team: string,
    @Param('id') id: string,
    @IdempotencyKey() key: Key,
    @CheckedBody(MemoryReasonDto) { reason }: MemoryReasonDto,
  ): Promise<MemoryEntry> {
    return this.move(by, team, { type: 'retire', id, reason }, key);
  }

  /** Without the caller's key it takes one of its own, as the request to state may be repeated too. */
  private async move(by: Bearer, team: string, move: MemoryMove, key: string = randomUUID()): Promise<MemoryEntry> {
    await this.assertMay(by, 'write', team);
    return this.backend.state('moveMemory', { by, team, move, key });
  }

  private async ownerOf({ tenant }: Bearer, sessionId: string): Promise<string | undefined> {
    const [session] = await this.backend.state('sessionOwners', [sessionKey(tenant, sessionId)]);
    return session?.owner;
  }

  private async assertMay({ tenant, user }: Bearer, access: 'read' | 'write', name: string): Promise<void> {
    const { teams, policy } = await this.backend.state('directory', { tenant });
    if (!teams.some((team) => team.name === name))
      throw new Refusal('not_found', `There is no team ${JSON.stringify(name)}`);
    assertPersonMay(policy, user, `memory:${access}:${name}`);
  }
}
