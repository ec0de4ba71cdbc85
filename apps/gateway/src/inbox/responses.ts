import { INBOX_KINDS } from '#contracts';
import type * as C from '#contracts';
import { field, Optional, Required } from '#contracts/dto';
import { count, listOf, nextCursor, optionalObject, orNull, string, time, value } from '../http/kinds.js';
import { ReasonDto } from '../tasks/responses/task.js';

class InboxItemDto implements C.InboxItem {
  @Required(string, 'The same for as long as it waits.') item_id!: string;
  @Required(field.oneOf(INBOX_KINDS), 'What is wanted.') kind!: C.InboxKind;
  @Required(string, 'The task to make the move on.') task_id!: string;
  @Required(string, 'The root of its tree.') root_id!: string;
  @Required(string, 'Its session.') session_id!: string;
  @Required(string, 'Only this user or an administrator can settle it.') to!: string;
  @Required(string, 'For people.') message!: string;
  @Required(time, 'Since when it waits.') created_at!: string;
  @Required(orNull(time), 'Null if it waits for ever.') expires_at!: string | null;
  @Optional(value, 'The answer that is given, or the move that is made, on expiry.') default?: unknown;
  @Optional(string, 'Of a question or an approval: what an answer names.') question_id?: string;
  @Optional(string, 'Of a question or an approval.') question?: string;
  @Optional(optionalObject, 'A JSON Schema that the answer must meet.') schema?: C.JsonSchema;
  @Optional(value, 'What the question is about.') about?: unknown;
  @Optional(string, 'The permission that is asked for.') permission?: string;
  @Optional(count, 'Of a review or a sign-off: the version of the result.') version?: number;
  @Optional(field.nested(ReasonDto), 'Of a halt or a failure.') reason?: C.Reason;
}

export class InboxPageDto {
  @Required(
    listOf(InboxItemDto),
    'Questions, approvals, permissions, reviews, halts, failures and sign-offs, in that order.',
  )
  items!: C.InboxItem[];
  @nextCursor next_cursor!: string | null;
}
