import { Controller, Delete, Get, Header, Param, Post } from '@nestjs/common';
import { ApiCreatedResponse, ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import { isoTime, parseDuration, Refusal } from '#contracts';
import type { IssuedToken, Me, Page, TokenInfo } from '#contracts';
import { Backend } from '../backend.js';
import { AdminOnly, AnyRole, ForOverseers, WholeCaller } from '../http/auth.js';
import { CheckedBody, CheckedQuery, Nothing } from '../http/inputs.js';
import { ApiGroup } from '../http/openapi.js';
import { agentsOf, TokenRequestDto, TokensQuery } from './requests.js';
import { IssuedTokenDto, MeDto, TokenInfoDto, TokenPageDto } from './responses.js';
import { Tokens } from './tokens.js';

/** The tenant whose tokens a request covers. For the operator who names none, that is every tenant. */
function reach({ tenant, operator }: Me, named?: string): string | undefined {
  if (operator) return named;
  if (tenant === (named ?? tenant)) return tenant;
  throw new Refusal('forbidden', `Only the operator can act for another tenant than ${JSON.stringify(tenant)}`);
}

@ApiGroup('tokens')
@Controller('v1')
export class TokensController {
  constructor(
    private readonly tokens: Tokens,
    private readonly backend: Backend,
  ) {}

  @Get('me')
  @AnyRole()
  @ApiOperation({ summary: 'Say who the token stands for' })
  @ApiOkResponse({ type: MeDto })
  me(@WholeCaller() me: Me, @CheckedQuery(Nothing) _query: object): Me {
    return me;
  }

  @Post('tokens')
  @AdminOnly()
  @Header('Cache-Control', 'no-store')
  @ApiOperation({ summary: 'Issue a token. It cannot be read again.' })
  @ApiCreatedResponse({ type: IssuedTokenDto })
  issue(@WholeCaller() me: Me, @CheckedBody(TokenRequestDto) request: TokenRequestDto): Promise<IssuedToken> {
    const { user, role = 'user', kind, expires_in } = request;
    const tenant = reach(me, request.tenant) ?? me.tenant;
    const expires_at = expires_in === undefined ? null : isoTime(Date.now() + parseDuration(expires_in));
    return this.tokens.issue({ tenant, user, role, kind, agents: agentsOf(request), expires_at });
  }

  @Get('tokens')
  @ForOverseers()
  @ApiOperation({ summary: 'List the tokens in force. A page may be short, or empty, and still have a cursor.' })
  @ApiOkResponse({ type: TokenPageDto })
  list(
    @WholeCaller() me: Me,
    @CheckedQuery(TokensQuery) { tenant, limit = '50', cursor }: TokensQuery,
  ): Promise<Page<TokenInfo>> {
    return this.backend.state('listTokens', { tenant: reach(me, tenant), limit: Number(limit), cursor });
  }

  @Delete('tokens/:token_id')
  @AdminOnly()
  @ApiOperation({ summary: 'Revoke a token, and end the streams and waits that it has open' })
  @ApiOkResponse({ type: TokenInfoDto })
  async revoke(
    @WholeCaller() me: Me,
    @Param('token_id') token_id: string,
    @CheckedQuery(Nothing) _query: object,
  ): Promise<TokenInfo> {
    const revoked = await this.backend.state('revokeToken', { token_id, tenant: reach(me) });
    // The id is not repeated, as it may be the token itself, sent by mistake.
    if (!revoked) throw new Refusal('not_found', 'No token in force has this token_id');
    return revoked;
  }
}
