import { IsDefined, Matches } from 'class-validator';
import { MAX_MEMORY_TEXT, MEMORY_SCOPES, MEMORY_STATUSES } from '#contracts';
import type { MemoryAddition, MemoryQuery, MemoryScope, MemoryUpdate } from '#contracts';
import { field, Optional, Required } from '#contracts/dto';
import { digits } from '../http/inputs.js';

const MAX_QUERY = 1000;
const MAX_REASON = 1000;

function words(max: number): field.Kind {
  const { schema, checks } = field.text(max);
  return { schema, checks: [...checks, Matches(/\S/, { message: '$property must not be blank' })] };
}

export class MemorySearchQuery implements Omit<MemoryQuery, 'limit'> {
  @Optional(field.text(MAX_QUERY, 0), 'Keywords. Without any, the newest entries come first.')
  q?: string;

  @Optional(field.oneOf([...MEMORY_STATUSES, 'all']), 'The default is `verified`, which is what agents find.')
  status?: MemoryQuery['status'];

  @Optional(digits(1, 100), 'The most entries on a page. The default is 50.')
  limit?: string;

  @Optional(field.name, 'The `next_cursor` of the page before.')
  cursor?: string;
}

export class MemoryAdditionDto implements MemoryAddition {
  @IsDefined({ message: 'text must be given' })
  @Required(words(MAX_MEMORY_TEXT), 'What the team should remember.')
  text!: string;

  @Optional(field.oneOf(MEMORY_SCOPES), 'Whose tasks find it. The default is `team`.')
  scope?: MemoryScope;

  @Optional(
    field.name,
    'Whose it is, unless the scope is `team`. Only an administrator may name another than themselves.',
  )
  user?: string;

  @Optional(field.name, 'For the scope `session`.')
  session_id?: string;

  @Optional(field.name, 'A duration such as `30d`. The default is `90d`.')
  expires_in?: string;
}

export class MemoryUpdateDto implements MemoryUpdate {
  @Optional(words(MAX_MEMORY_TEXT), 'The new text.')
  text?: string;

  @Optional(field.name, 'A duration from now. Without it the expiry stays, or is `90d` if it has passed.')
  expires_in?: string;

  @Optional(words(MAX_REASON), "Why, for the entry's history.")
  reason?: string;
}

export class MemoryReasonDto {
  @IsDefined({ message: 'reason must be given' })
  @Required(words(MAX_REASON), "Why, for the entry's history.")
  reason!: string;
}
