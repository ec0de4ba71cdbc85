import { TASK_STATES, TERMS } from '#contracts';
import type * as C from '#contracts';
import { field, LimitsDto, Optional, Required, RootSpecDto, TransportDto } from '#contracts/dto';
import {
  count,
  flag,
  listOf,
  nextCursor,
  number,
  optionalObject,
  orNull,
  spilled,
  string,
  stringOrStrings,
  strings,
  time,
  value,
  without,
} from '../../http/kinds.js';
import { TaskArtifactDto } from '../../artifacts/responses.js';
import { FactDto, OutputDto } from './results.js';
import { MoveMadeDto, NegotiationDto, ReviewDto, RevisionDto, RunDto } from './trail.js';

export class ReasonDto implements C.Reason {
  @Required(string, 'Stable, for programs.') code!: string;
  @Required(string, 'For people.') message!: string;
  @Optional(number, 'With `max_input_tokens` or a stop condition: what is allowed.') limit?: number;
  @Optional(number, 'With `max_input_tokens` or a stop condition: what it would take.') actual?: number;
  @Optional(field.oneOf(TERMS), 'With `not_permitted`: the term of the intersection that refused.') term?: C.TermName;
}

class QuestionDto implements C.Question {
  @Required(string, 'What an answer names.') question_id!: string;
  @Required(string, 'The question.') question!: string;
  @Optional(optionalObject, 'A JSON Schema that the answer must meet.') schema?: C.JsonSchema;
  @Optional(value, 'What it is about. The answer holds for this and nothing else.') about?: unknown;
  @Optional(string, 'The permission that it asks for, if it does.') permission?: string;
}

class ReviewRequestDto implements C.ReviewRequest {
  @Required(count, 'The version of the result.') version!: number;
  @Required(string, 'The user who is to review it.') to!: string;
}

class UsageDto implements C.Usage {
  @Required(number, 'Against `budget`, up to the last time that no turn was running.') running_ms!: number;
  @Optional(time, 'Set while a turn is running. The time since then counts against `budget` too.')
  running_since?: string;
  @Required(number, 'What is settled, and in full what is only reserved.') cost!: number;
  @Required(count, 'Itself included.') tasks!: number;
  @Required(count, 'But for those that an answer resumed.') runs!: number;
}

export class TaskDto
  extends without(RootSpecDto, ['team', 'session_id', 'reviewer'])
  implements Omit<C.Task, 'output'>
{
  @Required(string, 'Its id.') task_id!: string;
  @Required(string, 'Its session.') session_id!: string;
  @Required(string, 'The root of its tree.') root_id!: string;
  @Required(orNull(string), 'The task that delegated it.') parent_id!: string | null;
  @Required(orNull(string), 'What its parent calls it.') name!: string | null;
  @Optional(strings, 'Siblings that must be accepted before it starts.') depends_on?: string[];
  @Optional(field.oneOf(['criteria', 'peers']), 'Who accepts it in place of its parent.')
  review?: C.ChildSpec['review'];
  @Optional(value, 'Of a task in a plan: where its input comes from.') input_from?: C.Sources;
  @spilled spilled?: string[];
  @Optional(count, 'The estimate for an input that is spilled.') input_tokens?: number;
  @Optional(optionalObject, 'Fields of the input that an agent asked for.') supplied?: object;
  @Optional(listOf(FactDto), 'On a root: what its leader or a person has confirmed.') confirmed_facts?: C.Fact[];
  @Required(orNull(string), 'The nearest team at or above it.') team!: string | null;
  @Optional(field.nested(TransportDto), "That of the root's team.") transport?: C.Transport;
  @Required(string, 'The user who submitted its root.') owner!: string;
  @Required(orNull(string), 'The agent that does it.') executor!: string | null;
  @Required(orNull(stringOrStrings), 'Who was named to review it, or else the task that delegated it.')
  reviewer!: string | string[] | null;
  @Required(strings, 'Its owner, and the agents that have run it.') participants!: string[];
  @Required(field.oneOf(TASK_STATES), 'Where it stands.') state!: C.TaskState;
  @Required(orNull(field.nested(ReasonDto)), 'Why it waits, or why it ended.') reason!: C.Reason | null;
  @Required(orNull(field.nested(OutputDto)), 'Its latest submission.') output!: OutputDto | null;
  @Optional(flag, '`output` rests on something that was reworked, and is being redone.') stale?: true;
  @Optional(strings, 'The criteria that `output` misses.') unmet?: string[];
  @Optional(field.nested(LimitsDto), 'On a root, and on a task that narrows its limits: those in force.')
  limits?: C.Limits;
  @Optional(field.nested(UsageDto), 'What it and all below it have used of `limits`.') usage?: C.Usage;
  @Required(listOf(ReviewDto), 'Who said what of which version, oldest first.') reviews!: C.Review[];
  @Required(listOf(RevisionDto), 'Each version of its criteria, once they have changed.') revisions!: C.Revision[];
  @Required(listOf(MoveMadeDto), 'What was done to it from outside, oldest first.') moves!: C.MoveMade[];
  @Required(listOf(RunDto), 'Every attempt, oldest first.') runs!: C.Run[];
  @Required(listOf(NegotiationDto), 'Who was offered it and what they said, oldest first.')
  negotiations!: C.Negotiation[];
  @Required(listOf(QuestionDto), 'Its own open questions.') questions!: C.Question[];
  @Optional(field.nested(ReviewRequestDto), 'Set while a person is to review it.') review_request?: C.ReviewRequest;
  @Required(strings, 'The ids of the tasks that it delegated.') children!: string[];
  @Required(listOf(TaskArtifactDto), 'What its runs stored, oldest first.') artifacts!: C.TaskArtifact[];
  @Required(time, 'When it was created.') created_at!: string;
  @Required(time, 'When it last changed.') updated_at!: string;
}

export class TaskPageDto {
  @Required(listOf(TaskDto), 'In the order that was asked for.') items!: TaskDto[];
  @nextCursor next_cursor!: string | null;
}
