import type { JsonSchema } from '../directory/directory.js';
import { IDENTIFIER, MAX_NAME_LENGTH } from '../common/limits.js';
import { PERSON, USER, type Acceptance, type Criteria } from '../teams/review.js';
import { checkedBy, flag, jsonSchema, names, nested, number, Optional, type Kind } from './fields.js';

const MAX_REVIEWERS = 20;

const isAgent = (one: unknown): boolean => typeof one === 'string' && one !== PERSON && IDENTIFIER.test(one);
const isUser = (one: unknown): boolean =>
  typeof one === 'string' && one.startsWith(USER) && one !== USER && one.length <= USER.length + MAX_NAME_LENGTH;

const reviewerNames = checkedBy(
  { anyOf: [{ type: 'string' }, { type: 'array', items: { type: 'string' }, minItems: 1, maxItems: MAX_REVIEWERS }] },
  (named: unknown) => {
    const fits = Array.isArray(named)
      ? named.length > 0 &&
        named.length <= MAX_REVIEWERS &&
        named.every(isAgent) &&
        new Set(named).size === named.length
      : named === PERSON || isUser(named) || isAgent(named);
    if (!fits)
      throw new Error(`it must be an agent, "${USER}NAME", "${PERSON}", or 1 to ${MAX_REVIEWERS} different agents`);
  },
);

export const reviewers: Kind = {
  ...reviewerNames,
  respell: (named) =>
    typeof named === 'string' ? named.replace(/^(person$|user:)\s*/i, (_, word: string) => word.toLowerCase()) : named,
};

export class AcceptanceDto implements Acceptance {
  @Optional(jsonSchema, 'What the result must meet: JSON Schema, or the shorthand `{ field: "string" }`.')
  schema?: JsonSchema;

  @Optional(number(0, 1), 'The least confidence. A result that states none does not meet it.')
  min_confidence?: number;

  @Optional(flag, 'With `true`, a result may have no open questions.')
  no_open_questions?: boolean;
}

export class CriteriaDto implements Criteria {
  @Optional(nested(AcceptanceDto), 'What a result must be before anyone may accept it.')
  acceptance?: AcceptanceDto;

  @Optional(names, "Each must be a field of the result, an artifact, or an accepted child's name or deliverable.")
  deliverables?: string[];
}
