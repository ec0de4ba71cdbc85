import { DECISIONS, OBJECTION_CODES, RUN_CAUSES, RUN_OUTCOMES, TERMS } from '#contracts';
import type * as C from '#contracts';
import { CriteriaDto, field, Optional, Required } from '#contracts/dto';
import { count, number, orNull, string, strings, time } from '../../http/kinds.js';

class PermissionsDto implements C.Permissions {
  @Required(strings, 'What every term allows.') allow!: string[];
  @Required(strings, 'Not these, though `allow` covers them.') deny!: string[];
  @Required(strings, 'What a person has granted to the task.') granted!: string[];
}

export class RunDto implements C.Run {
  @Required(string, 'Its id.') run_id!: string;
  @Required(count, 'Counts from 1.') number!: number;
  @Required(field.oneOf(RUN_CAUSES), 'Why it started.') cause!: C.RunCause;
  @Required(string, 'Who ran it.') agent_id!: string;
  @Required(string, 'The version that it stayed on.') agent_version!: string;
  @Required(orNull(field.oneOf(RUN_OUTCOMES)), 'Null while it lives.') outcome!: C.RunOutcome | null;
  @Required(orNull(string), 'Why it failed or was lost.') error!: string | null;
  @Required(orNull(count), 'The version that it started under. Null if there was no policy.') policy_version!:
    number | null;
  @Required(field.nested(PermissionsDto), 'Its effective permissions.') permissions!: C.Permissions;
  @Required(number, 'What its steps cost.') cost!: number;
  @Required(time, 'When it was claimed.') started_at!: string;
  @Required(orNull(time), 'Null while it lives.') ended_at!: string | null;
  @Required(strings, 'What its worker sent after it was lost or canceled.') ignored!: string[];
}

export class NegotiationDto implements C.Negotiation {
  @Required(string, 'Who was considered.') agent_id!: string;
  @Required(string, 'Its version.') agent_version!: string;
  @Required(string, 'What it would do.') capability!: string;
  @Required(field.oneOf(DECISIONS), 'Its answer. `unfit` means that it got no offer.')
  decision!: C.Verdict['decision'];
  @Required(orNull(string), 'Why.') reason!: string | null;
  @Optional(field.oneOf(OBJECTION_CODES), 'The cause of a refusal, for programs.') code?: C.Objection['code'];
  @Optional(count, 'With `max_input_tokens`: what it takes.') limit?: number;
  @Optional(count, 'With `max_input_tokens`: what the input is estimated at.') actual?: number;
  @Optional(field.oneOf(TERMS), 'With `not_permitted`: the term of the intersection that refused.') term?: C.TermName;
  @Optional(strings, 'With `needs_input`: what it needs.') fields?: string[];
  @Optional(number, 'With `accept`: how long it expects to take.') estimate_ms?: number;
  @Required(time, 'When.') timestamp!: string;
}

export class ReviewDto implements C.Review {
  @Required(count, 'The version of the result.') version!: number;
  @Required(field.oneOf(['accept', 'rework', 'stale']), '`stale`: something that it rested on was reworked.')
  decision!: C.Review['decision'];
  @Required(string, "A task's id, an agent, `user:NAME`, `criteria`, `majority`, `expiry` or `runtime`.") by!: string;
  @Optional(string, 'Why.') reason?: string;
  @Required(time, 'When.') timestamp!: string;
}

export class RevisionDto extends CriteriaDto implements C.Revision {
  @Required(count, 'Counts from 1.') version!: number;
  @Required(string, 'Who set these criteria.') by!: string;
  @Required(time, 'When.') timestamp!: string;
}

export class MoveMadeDto implements C.MoveMade {
  @Required(field.oneOf(['answer', 'cancel', 'hand_over', 'message', 'reassign', 'resume', 'retry']), 'What was done.')
  move!: C.MoveMade['move'];
  @Required(string, 'An agent, `user:NAME`, or `expiry`.') by!: string;
  @Optional(string, 'More on it, for people.') detail?: string;
  @Required(time, 'When.') timestamp!: string;
}
