import { MEMORY_EVENTS, MEMORY_SCOPES, MEMORY_STATUSES } from '#contracts';
import type * as C from '#contracts';
import { field, Optional, Required } from '#contracts/dto';
import { count, listOf, orNull, string, time } from '../http/kinds.js';

const number: field.Kind = { schema: { type: Number }, checks: [] };

class MemorySourceDto {
  @Required(field.oneOf(['result', 'person']), 'An accepted result, or a person.') kind!: C.MemorySource['kind'];
  @Optional(string, 'Of a person: who.') user?: string;
  @Optional(string, 'Of a result: its task.') task_id?: string;
  @Optional(string, 'Of a result: its agent.') agent_id?: string;
  @Optional(count, 'Of a result: its version.') version?: number;
  @Optional(orNull(number), 'Of a result: its confidence, if it gave one.') confidence?: number | null;
  @Optional(string, 'Of a result: the task that accepted it, or the user who signed it off.') accepted_by?: string;
}

const source = field.nested(MemorySourceDto);

export class MemoryEntryDto implements C.MemoryEntry {
  @Required(string, 'Stays the same through updates.') id!: string;
  @Required(string, 'What is remembered.') text!: string;
  @Required(field.oneOf(MEMORY_SCOPES), 'Whose tasks find it.') scope!: C.MemoryScope;
  @Required(orNull(string), 'Whose tasks find it. Null for the scope `team`.') user!: string | null;
  @Required(orNull(string), 'Null unless the scope is `session`.') session_id!: string | null;
  @Required(field.oneOf(MEMORY_STATUSES), 'Agents find only `verified` entries.') status!: C.MemoryStatus;
  @Required(count, 'Counts its revisions, from 1.') version!: number;
  @Required(source, 'Who vouched for its text.') source!: C.MemorySource;
  @Required(time, 'When it was first verified.') created_at!: string;
  @Required(time, 'When it was last revised.') updated_at!: string;
  @Required(time, 'When agents stop finding it.') expires_at!: string;
}

class MemoryRevisionDto implements C.MemoryRevision {
  @Required(count, "The entry's version after it.") version!: number;
  @Required(field.oneOf(MEMORY_EVENTS), 'What happened.') event!: C.MemoryEvent;
  @Required(time, 'When.') at!: string;
  @Required(source, 'Who.') by!: C.MemorySource;
  @Required(orNull(string), 'Why.') reason!: string | null;
  @Required(orNull(string), 'The text that it set. Null if the text stayed as it was.') text!: string | null;
}

export class MemoryEntryWithHistoryDto extends MemoryEntryDto implements C.MemoryEntryWithHistory {
  @Required(listOf(MemoryRevisionDto), 'Its latest revisions, oldest first.') history!: C.MemoryRevision[];
}

export class MemoryPageDto {
  @Required(listOf(MemoryEntryDto), 'The best match first, and then the newest.') items!: C.MemoryEntry[];
  @Required(orNull(string), 'Pass it as `cursor` for the next page. Null on the last.') next_cursor!: string | null;
}
