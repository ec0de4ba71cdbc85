import { Controller, Header, Post } from '@nestjs/common';
import { ApiCreatedResponse, ApiOperation } from '@nestjs/swagger';
import { IsIn } from 'class-validator';
import { ADMIN, ROLES, type Bearer } from '#contracts';
import { field, Optional, Required } from '#contracts/dto';
import { AdminOnly } from '../http/auth.js';
import { CheckedBody } from '../http/inputs.js';
import { ApiGroup } from '../http/openapi.js';
import { TokenDto } from '../http/responses.js';
import { Tokens } from './tokens.js';

/** As `oneOf`, but a refusal names what was asked for. */
const existing = (values: readonly string[]): field.Kind => ({
  ...field.oneOf(values),
  checks: [
    IsIn(values, {
      message: ({ value }) => `there is no $property ${JSON.stringify(value)} (known: ${values.join(', ')})`,
    }),
  ],
});

class BearerDto implements Partial<Bearer> {
  @Optional(field.identifier, 'The default is `default`.')
  tenant?: string;

  @Required(field.name, 'Who the token stands for. Any text.')
  user!: string;

  @Optional(existing(ROLES), 'The default is `user`.')
  role?: Bearer['role'];

  @Optional(field.identifiers, 'With the role `worker`: the agents that it may serve. The default is `user` alone.')
  agents?: string[];
}

@ApiGroup('tokens')
@AdminOnly()
@Controller('v1/tokens')
export class TokensController {
  constructor(private readonly tokens: Tokens) {}

  @Post()
  @Header('Cache-Control', 'no-store')
  @ApiOperation({ summary: 'Issue a token. It cannot be read again, or revoked.' })
  @ApiCreatedResponse({ type: TokenDto })
  async issue(
    @CheckedBody(BearerDto) { tenant = ADMIN.tenant, user, role = 'user', agents = [user] }: BearerDto,
  ): Promise<TokenDto> {
    return { token: await this.tokens.issue({ tenant, user, role, agents: role === 'worker' ? agents : undefined }) };
  }
}
