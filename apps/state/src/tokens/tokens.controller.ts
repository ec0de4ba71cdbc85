import { Controller, UseFilters } from '@nestjs/common';
import { MessagePattern } from '@nestjs/microservices';
import { subjects, TOKEN_REVOKED, type In, type Out } from '#contracts';
import { Mesh } from '#service';
import { OutageFilter } from '../outage.filter.js';
import { Tokens } from './tokens.js';

@Controller()
@UseFilters(OutageFilter)
export class TokensController {
  constructor(
    private readonly tokens: Tokens,
    private readonly mesh: Mesh,
  ) {}

  @MessagePattern(subjects.state('putToken'))
  put(request: In<'putToken'>): Out<'putToken'> {
    return this.tokens.put(request);
  }

  @MessagePattern(subjects.state('token'))
  token(request: In<'token'>): Out<'token'> {
    return this.tokens.find(request);
  }

  @MessagePattern(subjects.state('tokensInForce'))
  inForce(ids: In<'tokensInForce'>): Out<'tokensInForce'> {
    return Promise.all(ids.map(async (token_id) => (await this.tokens.find({ token_id })) !== null));
  }

  @MessagePattern(subjects.state('listTokens'))
  list(request: In<'listTokens'>): Out<'listTokens'> {
    return this.tokens.list(request);
  }

  @MessagePattern(subjects.state('revokeToken'))
  async revoke(request: In<'revokeToken'>): Out<'revokeToken'> {
    const revoked = await this.tokens.revoke(request);
    if (revoked) this.mesh.broadcast(TOKEN_REVOKED, revoked.token_id);
    return revoked;
  }
}
