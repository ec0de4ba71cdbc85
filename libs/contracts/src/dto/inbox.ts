import { REVIEW_DEFAULTS, type InboxRules } from '../tasks/inbox.js';
import { duration, flag, name, nested, oneOf, Optional } from './fields.js';

class AddresseeDto {
  @Optional(name, 'The user who gets it. The default is the owner of the tree.')
  to?: string;
}

export class AddressingDto extends AddresseeDto {
  @Optional(duration, 'How long it waits.')
  expires_in?: string;
}

class ApprovalRuleDto extends AddressingDto {
  @Optional(flag, 'The answer on expiry. Without one, `ask` throws.')
  default?: boolean;
}

class ReviewRuleDto extends AddressingDto {
  @Optional(oneOf(REVIEW_DEFAULTS), 'What happens on expiry. The default is `cancel`.')
  default?: (typeof REVIEW_DEFAULTS)[number];
}

export class InboxRulesDto implements InboxRules {
  @Optional(nested(AddressingDto), 'Questions. On expiry `ask` gives its own default, or throws.')
  question?: AddressingDto;

  @Optional(nested(ApprovalRuleDto), 'Questions whose schema is a boolean.')
  approval?: ApprovalRuleDto;

  @Optional(nested(AddressingDto), 'Requests for a permission. On expiry `authorize` throws.')
  permission?: AddressingDto;

  @Optional(nested(ReviewRuleDto), 'Results that a person is to review.')
  review?: ReviewRuleDto;

  @Optional(nested(AddressingDto), 'Halted trees. On expiry they are canceled.')
  halt?: AddressingDto;

  @Optional(nested(AddressingDto), 'Completed roots. On expiry they are archived.')
  sign_off?: AddressingDto;

  @Optional(nested(AddresseeDto), 'Roots that failed or were rejected.')
  failure?: AddresseeDto;
}
