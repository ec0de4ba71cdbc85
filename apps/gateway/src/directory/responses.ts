import { AVAILABILITIES } from '#contracts';
import type * as C from '#contracts';
import { field, Optional, Required } from '#contracts/dto';
import { count, flag, listOf, number, object, optionalObject, orNull, string, strings, time } from '../http/kinds.js';

const availability = field.oneOf(AVAILABILITIES);

class CapabilityDto implements C.CapabilityListing {
  @Required(string, 'What a task names.') name!: string;
  @Optional(string, 'What it does.') description?: string;
  @Optional(optionalObject, 'A JSON Schema.') input_schema?: C.JsonSchema;
  @Optional(optionalObject, 'A JSON Schema for the result.') output_schema?: C.JsonSchema;
  @Optional(optionalObject, 'As declared.') constraints?: C.CapabilityConstraints;
  @Required(number, "Its agent's, or what it declares if that is more.") current_load!: number;
  @Required(availability, "Its agent's, or while that is online, what it declares.") availability!: C.Availability;
}

class AgentDto implements C.AgentListing {
  @Required(string, 'Its name.') agent_id!: string;
  @Required(string, 'Its version.') version!: string;
  @Optional(string, "Agents that declare the same one share each user's rate for it.") model?: string;
  @Required(string, 'Where its workers are.') environment!: string;
  @Required(flag, 'Whether new runs take this version.') current!: boolean;
  @Required(availability, 'Whether a worker serves it, unless it is in maintenance.') availability!: C.Availability;
  @Optional(string, 'Why it is in maintenance.') maintenance?: string;
  @Required(number, 'The share of its slots that is in use, from 0 to 1.') current_load!: number;
  @Required(count, 'How many are online.') workers!: number;
  @Required(count, 'How many turns they can run at once.') slots!: number;
  @Required(listOf(CapabilityDto), 'Those that fit the search.') capabilities!: C.CapabilityListing[];
}

export class AgentPageDto {
  @Required(listOf(AgentDto), 'One for each version and environment.') items!: AgentDto[];
  @Required(orNull(string), 'Always null: the list is whole.') next_cursor!: null;
}

class WorkerDto implements C.WorkerListing {
  @Required(string, 'As the channels name it among their consumers.') worker_id!: string;
  @Required(string, 'An agent that it serves.') agent_id!: string;
  @Required(string, "That agent's version.") version!: string;
  @Required(string, 'Where it is.') environment!: string;
  @Required(count, 'How many turns of that agent it can run at once.') slots!: number;
  @Required(count, 'How many it was running when it last told.') busy!: number;
  @Required(orNull(time), 'When it last told. Null if that was before an upgrade.') last_seen_at!: string | null;
}

export class WorkerPageDto {
  @Required(listOf(WorkerDto), 'One for each worker and agent version, by agent.') items!: C.WorkerListing[];
  @Required(orNull(string), 'Always null: the list is whole.') next_cursor!: null;
}

class ObservedDto implements Readonly<C.AuditItem['observed']> {
  @Required(count, 'Runs that have ended.') runs!: number;
  @Required(count, 'Those that gave a result.') submitted!: number;
  @Required(orNull(count), 'How long those took, waits included.') avg_latency_ms!: number | null;
  @Required(count, 'Runs that failed.') failed!: number;
  @Required(count, 'Runs whose worker went silent.') lost!: number;
  @Required(count, 'Results that were sent back.') reworked!: number;
  @Required(count, 'Inputs that broke its schema.') input_violations!: number;
  @Required(count, 'Results that broke its schema.') output_violations!: number;
  @Required(count, 'Offers that it declined.') decline!: number;
  @Required(count, 'Offers for which it needed input.') needs_input!: number;
  @Required(count, 'Offers that it split.') partial!: number;
  @Required(count, 'Offers that it did not answer.') timeout!: number;
  @Required(count, 'Tasks outside its declaration that no other agent took either.') unfit!: number;
}

class AuditItemDto implements C.AuditItem {
  @Required(string, 'The agent.') agent_id!: string;
  @Required(string, 'Its version.') agent_version!: string;
  @Required(string, 'The capability.') capability!: string;
  @Required(object, 'Its constraints.') declared!: C.CapabilityConstraints;
  @Required(field.nested(ObservedDto), 'Since the version first registered.') observed!: C.AuditItem['observed'];
  @Required(strings, 'Where the two disagree.') findings!: string[];
}

class RefusalGroupDto implements C.RefusalGroup {
  @Required(string, 'The agent.') agent_id!: string;
  @Required(string, 'The capability.') capability!: string;
  @Required(string, 'The cause, for programs.') code!: string;
  @Required(count, 'How many have this cause.') count!: number;
  @Required(string, 'That of the latest.') reason!: string;
  @Required(string, 'That of the latest.') task_id!: string;
  @Required(time, 'That of the latest.') timestamp!: string;
}

export class AuditDto implements C.Audit {
  @Required(listOf(AuditItemDto), 'One for each capability of each version.') items!: C.AuditItem[];
  @Required(
    listOf(RefusalGroupDto),
    'Those of the last week, the most frequent first. Only of tasks that the caller sees.',
  )
  refusals!: C.RefusalGroup[];
}
