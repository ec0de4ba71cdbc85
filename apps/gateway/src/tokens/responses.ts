import { IDENTITY_KINDS, ROLES } from '#contracts';
import type * as C from '#contracts';
import { field, Optional, Required } from '#contracts/dto';
import { flag, listOf, nextCursor, orNull, string, strings, time } from '../http/kinds.js';

class IdentityDto {
  @Required(string, 'Its tenant.') tenant!: string;
  @Required(string, 'Who it stands for.') user!: string;
  @Required(field.oneOf(ROLES), 'What it may do.') role!: C.Bearer['role'];
  @Required(field.oneOf(IDENTITY_KINDS), 'What `user` is.') kind!: C.IdentityKind;
  @Optional(strings, 'Of a worker: the agents that it may serve.') agents?: string[];
  @Required(orNull(time), 'Null if it lasts until it is revoked.') expires_at!: string | null;
  @Optional(orNull(string), "Of one from a sign-in link: the `token_id` of the link's maker, with which it ends.")
  made_by?: string | null;
}

export class MeDto extends IdentityDto implements C.Me {
  @Required(orNull(string), "Null for the gateway's own `HANDBRAIN_TOKEN`.") token_id!: string | null;
  @Required(flag, 'An administrator of the tenant `default`, who alone acts for other tenants.') operator!: boolean;
}

export class TokenInfoDto extends IdentityDto implements C.TokenInfo {
  @Required(string, 'Names it in lists, and to revoke it. It is no secret.') token_id!: string;
  @Required(time, 'When it was issued.') created_at!: string;
}

export class IssuedTokenDto extends TokenInfoDto implements C.IssuedToken {
  @Required(string, 'Send it as `Authorization: Bearer TOKEN`.') token!: string;
}

export class TokenPageDto {
  @Required(listOf(TokenInfoDto), 'Newest first.') items!: C.TokenInfo[];
  @nextCursor next_cursor!: string | null;
}
