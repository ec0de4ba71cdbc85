import { IsDefined } from 'class-validator';
import type { TeamFile } from '../directory.js';
import { HANDOFF_FIELDS, type HandoffField } from '../task.js';
import { identifier, identifiers, nested, oneOf, Optional, Required, someOf } from './fields.js';
import { StopConditionsDto } from './task.js';

export class TeamDto {
  @Optional(identifier, 'Must be the name in the path.')
  name?: string;

  @Optional(oneOf(['supervisor']), 'The leader assigns and reviews.')
  topology?: 'supervisor';

  @Optional(identifier, 'The agent that takes its tasks. Without one, the capability or agent that a task names leads.')
  leader?: string;

  @Optional(identifiers, 'The agents that work may be delegated to, besides the leader. Without any, all of them.')
  members?: string[];

  @Optional(nested(StopConditionsDto), 'Limits on each of its tasks.')
  stop_conditions?: StopConditionsDto;

  @Optional(someOf(HANDOFF_FIELDS), 'The parts of a handoff that reach a delegated task. The default is all.')
  handoff_fields?: HandoffField[];
}

export class TeamFileDto implements TeamFile {
  @IsDefined({ message: 'team must be given' })
  @Required(nested(TeamDto), 'The team.')
  team!: TeamDto;
}
