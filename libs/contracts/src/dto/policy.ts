import { IsDefined, Matches } from 'class-validator';
import { quoted, refuseFaults, type Fault } from '../common/faults.js';
import { IDENTIFIER, IDENTIFIER_RULE } from '../common/limits.js';
import { OTHERS, type AgentRules, type NamedRule, type Policy, type Rule } from '../access/policy.js';
import { checkTyped, type Reading } from './check.js';
import { checkedBy, listOf, name, nested, Optional, Required, type Kind } from './fields.js';
import { FileDto } from './file.js';
import { callers, permission, permissions } from './permissions.js';
import { asText } from './spellings.js';

export const identifierOrOthers: Kind = {
  ...checkedBy({ type: String }, (text: unknown) => {
    if (text !== OTHERS && !(typeof text === 'string' && IDENTIFIER.test(text)))
      throw new Error(`it ${IDENTIFIER_RULE}, or be "${OTHERS}", not ${quoted(text)}`);
  }),
  respell: asText,
};

/** Either slip would make a rule that binds nobody. */
export const userOrOthers: Kind = {
  ...name,
  checks: [
    ...name.checks,
    Matches(/^(\*|(?!user:).*[^*])$/is, {
      message: `$property must be one user's name, with no "user:" before it, or "${OTHERS}"`,
    }),
  ],
};

const Named = IsDefined({ message: 'name must be given' });

class PermissionsRuleDto implements Rule {
  @Optional(permissions, 'Only these. Without it, nothing is narrowed.')
  allow?: string[];

  @Optional(permissions, 'Never these, whatever else allows or grants them.')
  deny?: string[];
}

class CallersRuleDto implements Rule {
  @Optional(callers, 'Only these, each `user:NAME`, `team:NAME` or `agent:NAME`. Without it, anyone.')
  allow?: string[];

  @Optional(callers, 'Never these.')
  deny?: string[];
}

class PersonRuleDto extends PermissionsRuleDto implements NamedRule {
  @Named
  @Required(userOrOthers, 'A user, or `*` for the others.')
  name!: string;
}

class TeamRuleDto extends PermissionsRuleDto implements NamedRule {
  @Named
  @Required(identifierOrOthers, 'A team, or `*` for the others.')
  name!: string;
}

class AgentRulesDto implements AgentRules {
  @Named
  @Required(identifierOrOthers, 'An agent, or `*` for the others.')
  name!: string;

  @Optional(nested(CallersRuleDto), 'Who may give it a task.')
  inbound?: CallersRuleDto;

  @Optional(nested(PermissionsRuleDto), 'What it may do. Without `allow`: agent, team, tool, artifact and memory.')
  outbound?: PermissionsRuleDto;
}

class ResourceRuleDto extends CallersRuleDto implements NamedRule {
  @Named
  @Required(permission, 'A permission, with all below it.')
  name!: string;
}

export class PolicyDto implements Policy {
  @Optional(listOf(PersonRuleDto), 'What may be done on behalf of each person.')
  people?: PersonRuleDto[];

  @Optional(listOf(TeamRuleDto), 'What may be done within each team.')
  teams?: TeamRuleDto[];

  @Optional(listOf(AgentRulesDto), 'Who may call each agent, and what it may do.')
  agents?: AgentRulesDto[];

  @Optional(listOf(ResourceRuleDto), 'Who may have each permission.')
  resources?: ResourceRuleDto[];
}

export class PolicyFileDto extends FileDto {
  @IsDefined({ message: 'policy must be given, with its rules below it. Write "policy: {}" to remove them all' })
  @Required(nested(PolicyDto), "The tenant's whole policy.")
  policy!: PolicyDto;
}

/** A list whose items are all commented out is null, and must not pass for no rule. */
export const WHOLE: Reading = { refuseEmpty: true };

/** The policy of a file, which counts only if it has no faults. */
export function readPolicy(file: unknown): { policy: Policy; faults: Fault[] } {
  const { sound, faults } = checkTyped(PolicyFileDto, file, WHOLE);
  const policy: Policy = sound.policy ?? {};
  return { policy, faults: faults.length > 0 ? faults : [...repeatsIn(policy)] };
}

function* repeatsIn(policy: Policy): Generator<Fault> {
  for (const section of ['people', 'teams', 'agents', 'resources'] as const) {
    const seen = new Set<string>();
    for (const [nth, { name }] of policy[section]?.entries() ?? []) {
      const message = `name ${quoted(name)} is that of an earlier rule: make them one`;
      if (seen.has(name)) yield { path: ['policy', section, nth, 'name'], message };
      seen.add(name);
    }
  }
}

export function checkPolicy(file: unknown): Policy {
  const { policy, faults } = readPolicy(file);
  refuseFaults(faults, 'The body');
  return policy;
}
