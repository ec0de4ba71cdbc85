import { IsIn } from 'class-validator';
import { IDENTIFIER, IDENTITY_KINDS, Refusal, ROLES } from '#contracts';
import type { Bearer, IdentityKind, TokenQuery, TokenRequest } from '#contracts';
import { field, Optional, Required } from '#contracts/dto';
import { digits } from '../http/inputs.js';

/** As `oneOf`, but a refusal names what was asked for. */
const existing = (values: readonly string[]): field.Kind => ({
  ...field.oneOf(values),
  checks: [
    IsIn(values, {
      message: ({ value }) => `there is no $property ${JSON.stringify(value)} (known: ${values.join(', ')})`,
    }),
  ],
});

export class TokenRequestDto implements TokenRequest {
  @Optional(field.identifier, "The default is the caller's. Only the operator may name another.")
  tenant?: string;

  @Required(field.name, 'Who the token stands for. Any text.')
  user!: string;

  @Optional(existing(ROLES), 'The default is `user`.')
  role?: Bearer['role'];

  @Optional(existing(IDENTITY_KINDS), "A worker's is `agent`. Otherwise the default is `person`.")
  kind?: IdentityKind;

  @Optional(field.duration, 'A duration such as `90d`. Without it, the token lasts until it is revoked.')
  expires_in?: string;

  @Optional(field.identifiers, 'With the role `worker`: the agents that it may serve. The default is `user` alone.')
  agents?: string[];
}

export class TokensQuery implements Omit<TokenQuery, 'limit'> {
  @Optional(field.identifier, "Only this tenant's. Only the operator sees another's, and by default all.")
  tenant?: string;

  @Optional(digits(1, 500), 'The most tokens on a page. The default is 50.')
  limit?: string;

  @Optional(field.name, 'The `next_cursor` of the page before.')
  cursor?: string;
}

const invalid = (why: string): Refusal => new Refusal('invalid_request', `The body: ${why}`);

/** The agents that the token may serve, if it is a worker's. */
export function agentsOf({ user, role, kind = 'agent', agents }: TokenRequest): string[] | undefined {
  if (role !== 'worker') {
    if (agents) throw invalid('agents takes the role "worker"');
    return undefined;
  }
  if (kind !== 'agent') throw invalid('a worker\'s kind is "agent"');
  if (agents?.length === 0) throw invalid('agents must name at least one');
  if (!agents && !IDENTIFIER.test(user)) throw invalid("agents must be given, as user is not an agent's id");
  return [...new Set(agents ?? [user])];
}
