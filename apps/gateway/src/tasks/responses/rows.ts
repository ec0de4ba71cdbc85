import { TASK_STATES } from '#contracts';
import type * as C from '#contracts';
import { field, Required } from '#contracts/dto';
import { count, listOf, nextCursor, orNull, string, time, without } from '../../http/kinds.js';
import { RunDto } from './trail.js';

class BriefReasonDto {
  @Required(string, 'Stable, for programs.') code!: string;
  @Required(string, 'For people. It is cut after 200 characters.') message!: string;
}

class RowDto {
  @Required(string, 'Its id.') task_id!: string;
  @Required(orNull(string), 'The task that delegated it.') parent_id!: string | null;
  @Required(orNull(string), 'What its parent calls it.') name!: string | null;
  @Required(orNull(string), 'The agent that does it.') executor!: string | null;
  @Required(field.oneOf(TASK_STATES), 'Where it stands.') state!: C.TaskState;
  @Required(orNull(field.nested(BriefReasonDto)), 'Why it waits, or why it ended.') reason!: C.Reason | null;
  @Required(time, 'When it was created.') created_at!: string;
  @Required(time, 'When it last changed.') updated_at!: string;
}

class TaskSummaryDto extends RowDto implements C.TaskSummary {
  @Required(string, 'The root of its tree.') root_id!: string;
  @Required(string, 'Its session.') session_id!: string;
  @Required(orNull(string), 'The nearest team at or above it.') team!: string | null;
  @Required(string, 'The user who submitted its root.') owner!: string;
  @Required(orNull(string), 'The capability that was asked for.') capability!: string | null;
  @Required(orNull(string), 'The agent that was asked for.') agent!: string | null;
  @Required(orNull(string), 'It is cut after 200 characters.') goal!: string | null;
  @Required(count, 'How many tasks it has delegated.') child_count!: number;
}

export class SummaryPageDto implements C.Page<C.TaskSummary> {
  @Required(listOf(TaskSummaryDto), 'In the order that was asked for.') items!: C.TaskSummary[];
  @nextCursor next_cursor!: string | null;
}

class RunSpanDto
  extends without(RunDto, ['run_id', 'agent_version', 'error', 'policy_version', 'permissions', 'cost', 'ignored'])
  implements C.RunSpan {}

class TreeNodeDto extends RowDto implements C.TreeNode {
  @Required(listOf(RunSpanDto), 'Every attempt, oldest first.') runs!: C.RunSpan[];
}

export class TreePageDto implements C.TreePage {
  @Required(listOf(TreeNodeDto), 'Oldest first, so a parent comes before its children.') items!: C.TreeNode[];
  @nextCursor next_cursor!: string | null;
  @Required(string, "The root's events after this cursor tell of every change that the items lack.") after!: string;
}
