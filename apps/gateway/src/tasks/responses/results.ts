import type * as C from '#contracts';
import { ContextPackageDto, field, Optional, Required } from '#contracts/dto';
import {
  count,
  flag,
  listOf,
  nextCursor,
  optionalObject,
  orNull,
  spilled,
  string,
  time,
  value,
} from '../../http/kinds.js';

class PayloadDto extends ContextPackageDto {
  @spilled spilled?: string[];
}

class PartDto implements C.Part {
  @Required(string, 'The task that gave the result at this place.') task_id!: string;
  @Required(string, 'Its agent.') agent_id!: string;
}

export class FactDto {
  @Required(string, 'Its name.') from!: string;
  @Required(string, 'An agent or a user.') confirmed_by!: string;
  @Required(value, 'The fact.') result: unknown;
}

export class OutputDto extends PayloadDto {
  @Optional(listOf(PartDto), 'Set if agents split the task. `result` is then a list.') parts?: C.Part[];
  @Required(string, "Names the task's input and full log.") context_ref!: string;
  @Required(count, 'Counts its submissions, from 1.') version!: number;
}

export class PackageDto implements Omit<C.Package, 'payload'> {
  @Required(string, 'The task that submitted it.') task_id!: string;
  @Required(string, 'Who submitted it.') origin_agent!: string;
  @Required(orNull(string), 'Who reviews it. Null for a root.') target_agent!: string | null;
  @Required(field.nested(PayloadDto), 'The context package.') payload!: C.ContextPackage;
  @Required(string, "Names the task's input and full log.") context_ref!: string;
  @Required(time, 'When it was submitted.') timestamp!: string;
  @Required(count, 'Counts from 1.') version!: number;
}

class EntryDto {
  @Required(count, 'Its place in the journal.') position!: number;
  @Required(string, 'The kind and name of the call that it answers.') key!: string;
  @Optional(value, 'The answer.') value?: unknown;
  @Optional(optionalObject, 'What was thrown.') error?: C.Failure;
  @Optional(field.list, 'The accepted results in a page of facts, by task and version.') cites?: C.Citation[];
  @Optional(flag, 'Set on what a retry does again.') redo?: true;
  @spilled spilled?: string[];
}

export class TaskLogDto implements C.TaskLog {
  @Required(value, "The task's input.") input: unknown;
  @spilled spilled?: string[];
  @Required(listOf(EntryDto), 'Its journal, oldest first.') items!: C.Entry[];
  @nextCursor next_cursor!: string | null;
}
