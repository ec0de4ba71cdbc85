import { OmitType } from '@nestjs/swagger';
import { DECISIONS, OBJECTION_CODES, REFUSAL_STATUS, RUN_CAUSES, RUN_OUTCOMES, TASK_STATES } from '#contracts';
import type * as C from '#contracts';
import { ContextPackageDto, field, Optional, Required, RootSpecDto, TransportDto } from '#contracts/dto';
import { count, flag, listOf, number, object, optionalObject, orNull, string, strings, time } from './http/kinds.js';

// What the routes answer with, for OpenAPI. `implements` keeps each in step with its type.

const value = field.json;
const spilled = Optional(strings, 'The fields in which a `ctx-store://` reference stands in for a large value.');
const nextCursor = Required(orNull(string), 'Pass it as `cursor` for the next page. Null on the last.');

export class ProblemDto implements C.Problem {
  @Required(string, 'Always `about:blank`.') type!: string;
  @Required(string, 'The name of the status.') title!: string;
  @Required(count, 'The HTTP status.') status!: number;
  @Required(field.oneOf(Object.keys(REFUSAL_STATUS)), 'Stable, for programs.') code!: C.RefusalCode;
  @Required(string, 'The cause, for people.') detail!: string;
}

class ReasonDto implements C.Reason {
  @Required(string, 'Stable, for programs.') code!: string;
  @Required(string, 'For people.') message!: string;
  @Optional(count, 'With `max_input_tokens`: the most that any agent takes.') limit?: number;
  @Optional(count, 'With `max_input_tokens`: what the input is estimated at.') actual?: number;
}

class PayloadDto extends ContextPackageDto {
  @spilled spilled?: string[];
}

class PartDto implements C.Part {
  @Required(string, 'The task that gave the result at this place.') task_id!: string;
  @Required(string, 'Its agent.') agent_id!: string;
}

class FactDto {
  @Required(string, 'Its name.') from!: string;
  @Required(string, 'An agent or a user.') confirmed_by!: string;
  @Required(value, 'The fact.') result: unknown;
}

class OutputDto extends PayloadDto {
  @Optional(listOf(PartDto), 'Set if agents split the task. `result` is then a list.') parts?: C.Part[];
  @Required(string, "Names the task's input and full log.") context_ref!: string;
  @Required(count, 'Counts its submissions, from 1.') version!: number;
}

class RunDto implements C.Run {
  @Required(string, 'Its id.') run_id!: string;
  @Required(count, 'Counts from 1.') number!: number;
  @Required(field.oneOf(RUN_CAUSES), 'Why it started.') cause!: C.RunCause;
  @Required(string, 'Who ran it.') agent_id!: string;
  @Required(string, 'The version that it stayed on.') agent_version!: string;
  @Required(orNull(field.oneOf(RUN_OUTCOMES)), 'Null while it lives.') outcome!: C.RunOutcome | null;
  @Required(orNull(string), 'Why it failed or was lost.') error!: string | null;
  @Required(orNull(count), 'Null when no policy applied.') policy_version!: number | null;
  @Required(number, 'What its steps cost.') cost!: number;
  @Required(time, 'When it was claimed.') started_at!: string;
  @Required(orNull(time), 'Null while it lives.') ended_at!: string | null;
  @Required(strings, 'What its worker sent after it was lost or canceled.') ignored!: string[];
}

class NegotiationDto implements C.Negotiation {
  @Required(string, 'Who was considered.') agent_id!: string;
  @Required(string, 'Its version.') agent_version!: string;
  @Required(string, 'What it would do.') capability!: string;
  @Required(field.oneOf(DECISIONS), 'Its answer. `unfit` means that it got no offer.')
  decision!: C.Verdict['decision'];
  @Required(orNull(string), 'Why.') reason!: string | null;
  @Optional(field.oneOf(OBJECTION_CODES), 'The cause of a refusal, for programs.') code?: C.Objection['code'];
  @Optional(count, 'With `max_input_tokens`: what it takes.') limit?: number;
  @Optional(count, 'With `max_input_tokens`: what the input is estimated at.') actual?: number;
  @Optional(strings, 'With `needs_input`: what it needs.') fields?: string[];
  @Optional(number, 'With `accept`: how long it expects to take.') estimate_ms?: number;
  @Required(time, 'When.') timestamp!: string;
}

class QuestionDto implements C.Question {
  @Required(string, 'What an answer names.') question_id!: string;
  @Required(string, 'The question.') question!: string;
  @Optional(optionalObject, 'A JSON Schema that the answer must meet.') schema?: C.JsonSchema;
}

export class ArtifactDto implements C.Artifact {
  @Required(string, 'Its `ctx-store://` reference.') ref!: string;
  @Required(string, 'Its media type.') media_type!: string;
  @Required(count, 'In bytes.') size!: number;
  @Required(string, '`sha256:` and the hash of its bytes in hex.') digest!: string;
}

class TaskArtifactDto extends ArtifactDto implements C.TaskArtifact {
  @Required(string, 'What its task calls it.') name!: string;
  @Required(count, 'Counts from 1 under that name.') version!: number;
  @Required(time, 'When it was stored.') created_at!: string;
}

export class TaskDto
  extends OmitType(RootSpecDto, ['team', 'session_id', 'reviewer'])
  implements Omit<C.Task, 'output' | keyof C.Trail>
{
  @Required(string, 'Its id.') task_id!: string;
  @Required(string, 'Its session.') session_id!: string;
  @Required(string, 'The root of its tree.') root_id!: string;
  @Required(orNull(string), 'The task that delegated it.') parent_id!: string | null;
  @Required(orNull(string), 'What its parent calls it.') name!: string | null;
  @Optional(strings, 'Siblings that must be accepted before it starts.') depends_on?: string[];
  @spilled spilled?: string[];
  @Optional(count, 'The estimate for an input that is spilled.') input_tokens?: number;
  @Optional(optionalObject, 'Fields of the input that an agent asked for.') supplied?: object;
  @Optional(listOf(FactDto), 'On a root: what its leader or a person has confirmed.') confirmed_facts?: C.Fact[];
  @Required(orNull(string), 'The team of its tree.') team!: string | null;
  @Optional(field.nested(TransportDto), "Its team's.") transport?: C.Transport;
  @Required(string, 'The user who submitted its root.') owner!: string;
  @Required(orNull(string), 'The agent that does it.') executor!: string | null;
  @Required(orNull(string), 'The task that accepts or reworks it.') reviewer!: string | null;
  @Required(strings, 'Its owner, and the agents that have run it.') participants!: string[];
  @Required(field.oneOf(TASK_STATES), 'Where it stands.') state!: C.TaskState;
  @Required(orNull(field.nested(ReasonDto)), 'Why it waits, or why it ended.') reason!: C.Reason | null;
  @Required(orNull(field.nested(OutputDto)), 'Its latest submission.') output!: OutputDto | null;
  @Required(listOf(RunDto), 'Every attempt, oldest first.') runs!: C.Run[];
  @Required(listOf(NegotiationDto), 'Who was offered it and what they said, oldest first.')
  negotiations!: C.Negotiation[];
  @Required(listOf(QuestionDto), 'Its own open questions.') questions!: C.Question[];
  @Required(strings, 'The ids of the tasks that it delegated.') children!: string[];
  @Required(listOf(TaskArtifactDto), 'What its runs stored, oldest first.') artifacts!: C.TaskArtifact[];
  @Required(time, 'When it was created.') created_at!: string;
  @Required(time, 'When it last changed.') updated_at!: string;
}

export class TaskPageDto {
  @Required(listOf(TaskDto), 'Newest first.') items!: TaskDto[];
  @nextCursor next_cursor!: string | null;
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

class HistoryItemDto implements C.HistoryItem {
  @Required(string, 'A root task.') task_id!: string;
  @Required(field.oneOf(TASK_STATES), 'Where it stands.') state!: C.TaskState;
  @Required(value, 'Its input.') input: unknown;
  @Required(value, 'Null until it has completed.') result: unknown;
  @spilled spilled?: string[];
}

export class SessionDto implements C.Session {
  @Required(string, 'Its id.') session_id!: string;
  @Required(listOf(HistoryItemDto), 'Its latest root tasks, oldest first.') history!: C.HistoryItem[];
  @nextCursor next_cursor!: string | null;
  @Required(object, 'What agents stored with `ctx.session.set`.') state!: Record<string, unknown>;
}

export class EventDto {
  @Required(
    string,
    '`task.STATE`, `run.ended`, `offer.refused`, `question.asked`, `question.answered`, `output` or `gap`.',
  )
  type!: string;
  @Required(string, 'The SSE id. Resumes just after this event.') cursor!: string;
  @Required(string, 'The same for every reader.') message_id!: string;
  @Required(time, 'When it happened.') timestamp!: string;
  @Required(orNull(string), 'Null on a gap.') task_id!: string | null;
  @Required(orNull(string), 'Null outside a run.') run_id!: string | null;
  @Required(orNull(string), 'Null outside a turn.') turn_id!: string | null;
  @Optional(field.oneOf(TASK_STATES), "On `task.*`: the task's new state.") state?: C.TaskState;
  @Optional(field.nested(ReasonDto), 'On `task.*` and `offer.refused`.') reason?: C.Reason;
  @Optional(string, "On a child's first event.") parent_id?: string;
  @Optional(string, "On a child's first event.") name?: string;
  @Optional(string, "On a task's first event, and on `task.running` and `offer.refused`.") agent_id?: string;
  @Optional(field.oneOf(RUN_OUTCOMES), 'On `run.ended`.') outcome?: C.RunOutcome;
  @Optional(string, 'On `run.ended`.') error?: string;
  @Optional(string, 'On `question.*`.') question_id?: string;
  @Optional(string, 'On `question.asked`.') question?: string;
  @Optional(optionalObject, 'On `question.asked`.') schema?: C.JsonSchema;
  @Optional(string, 'On `question.answered`: who answered.') by?: string;
  @Optional(string, 'On `output`.') text?: string;
  @Optional(string, 'On `gap`: what is missing.') detail?: string;
  @Optional(field.nested(TaskDto), "On the event that ends a task's stream.") task?: TaskDto;
}

export class TokenDto {
  @Required(string, 'Send it as `Authorization: Bearer TOKEN`.') token!: string;
}

export class HealthDto {
  @Required(field.oneOf(['ok']), 'Always `ok`.') status!: 'ok';
}
