import { randomBytes } from 'node:crypto';
import { Controller, Header, Post } from '@nestjs/common';
import { ApiBearerAuth, ApiCreatedResponse, ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import { fingerprintOf, Refusal, USER } from '#contracts';
import type { IssuedToken, Me, SignInCode } from '#contracts';
import { field, Required } from '#contracts/dto';
import { Trail } from '../audit-trail/index.js';
import { Backend } from '../backend.js';
import { ForReaders, WholeCaller } from '../http/auth.js';
import { CheckedBody, Nothing } from '../http/inputs.js';
import { string, time } from '../http/kinds.js';
import { PROBLEM } from '../http/openapi.js';
import { IssuedTokenDto } from '../tokens/responses.js';
import { newToken } from '../tokens/tokens.js';

class SignInCodeDto implements SignInCode {
  @Required(string, "Good for one use. The dashboard's link is `/#code=CODE`.") code!: string;
  @Required(time, 'When it can no longer be used.') expires_at!: string;
}

class SignInDto {
  @Required(field.name, 'The code of a sign-in link.') code!: string;
}

/** A link may end up in a log, so it holds a code that is soon worthless, and never a token. */
@ApiTags('tokens')
@ApiResponse({ status: 'default', description: 'A refusal.', content: PROBLEM })
@Controller('v1/sign-in')
export class SignInController {
  constructor(
    private readonly backend: Backend,
    private readonly trail: Trail,
  ) {}

  @Post('codes')
  @ForReaders()
  @ApiBearerAuth()
  @Header('Cache-Control', 'no-store')
  @ApiOperation({ summary: 'Make the code of a link that signs in as the caller' })
  @ApiCreatedResponse({ type: SignInCodeDto })
  async code(@WholeCaller() maker: Me, @CheckedBody(Nothing) _body: object): Promise<SignInCode> {
    // So a token depends on one other at most.
    if (maker.made_by !== undefined) throw new Refusal('forbidden', 'A token from a sign-in link cannot make another');
    const code = randomBytes(24).toString('base64url');
    return { code, ...(await this.backend.state('putCode', { code_hash: fingerprintOf(code).hash, maker })) };
  }

  @Post()
  @Header('Cache-Control', 'no-store')
  @ApiOperation({ summary: "Exchange a code for an expiring token with its maker's tenant, user and role" })
  @ApiCreatedResponse({ type: IssuedTokenDto })
  async signIn(@CheckedBody(SignInDto) { code }: SignInDto): Promise<IssuedToken> {
    const token = newToken();
    const info = await this.backend.state('takeCode', { code_hash: fingerprintOf(code).hash, ...fingerprintOf(token) });
    if (!info)
      throw new Refusal(
        'unauthorized',
        'The link has been used, or has expired. "handbrain dashboard" prints another.',
      );
    const act = { at: Date.now(), actor: USER + info.user, action: 'token.sign_in', target: info.token_id };
    await this.trail.record(info.tenant, 'changes', { ...act, outcome: 'done' });
    return { token, ...info };
  }
}
