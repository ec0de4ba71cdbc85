import { RUN_OUTCOMES, TASK_STATES } from '#contracts';
import type * as C from '#contracts';
import { field, Optional, Required } from '#contracts/dto';
import {
  count,
  listOf,
  nextCursor,
  object,
  optionalObject,
  orNull,
  spilled,
  string,
  time,
  value,
} from '../http/kinds.js';
import { ReasonDto, TaskDto } from '../tasks/responses/task.js';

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
    '`task.STATE`, `run.ended`, `offer.refused`, `question.asked`, `question.answered`, `review.requested`, `output` or `gap`.',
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
  @Optional(value, 'On `question.asked`.') about?: unknown;
  @Optional(string, 'On `question.asked`, if it asks for a permission.') permission?: string;
  @Optional(count, 'On `review.requested`: the version of the result.') version?: number;
  @Optional(string, 'On `review.requested`: the user who is to review it.') to?: string;
  @Optional(string, 'On `question.answered`: who answered.') by?: string;
  @Optional(string, 'On `output`.') text?: string;
  @Optional(string, 'On `gap`: what is missing.') detail?: string;
  @Optional(field.nested(TaskDto), "On the event that ends a task's stream.") task?: TaskDto;
}
