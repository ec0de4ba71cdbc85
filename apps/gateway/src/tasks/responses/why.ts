import { CAUSE_CODES, TASK_STATES, TERMS } from '#contracts';
import type * as C from '#contracts';
import { field, Optional, Required } from '#contracts/dto';
import { count, listOf, orNull, string, time } from '../../http/kinds.js';

const commands: field.Kind = {
  schema: { type: 'array', items: { type: 'array', items: { type: 'string' } } },
  checks: [],
};

class ExampleDto {
  @Required(string, 'The task that it is about.') task_id!: string;
  @Required(orNull(string), 'What its parent calls that task.') name!: string | null;
  @Required(string, 'For people.') message!: string;
  @Required(count, 'How many are like it, itself included.') count!: number;
}

class CauseDto extends ExampleDto implements C.Cause {
  @Required(field.oneOf(CAUSE_CODES), 'Stable, for programs.') code!: C.CauseCode;
  @Required(orNull(string), 'Who is waited for: an agent, or `user:NAME`.') on!: string | null;
  @Required(time, 'When the wait began.') since!: string;
  @Required(orNull(time), 'When it ends by itself.') until!: string | null;
  @Optional(string, 'With `line`: the root whose tree has the line, if that is known.') ahead?: string;
  @Required(commands, 'Each would move it: the words after `handbrain`. Fill in those in capitals.')
  commands!: string[][];
}

class RefusedDto extends ExampleDto implements C.Refused {
  @Required(field.oneOf(['offer', 'task', 'call']), 'An offer, a task that nobody took, or a `ctx` call.')
  what!: C.Refused['what'];
  @Required(string, 'Stable, for programs.') code!: string;
  @Required(orNull(string), 'The agent that refused. Null for the rules.') by!: string | null;
  @Optional(field.oneOf(TERMS), 'With `not_permitted`: the term of the intersection that refused.') term?: C.TermName;
}

export class WhyDto implements C.Why {
  @Required(string, 'Its id.') task_id!: string;
  @Required(field.oneOf(TASK_STATES), 'Where it stands.') state!: C.TaskState;
  @Required(time, 'When that last changed.') since!: string;
  @Required(listOf(CauseDto), 'Never empty. What needs a person comes first.') causes!: C.Why['causes'];
  @Required(count, 'How many did not fit.') more_causes!: number;
  @Required(listOf(RefusedDto), 'What was refused at and below it.') refusals!: C.Refused[];
  @Required(count, 'How many did not fit.') more_refusals!: number;
}
