import { IsDefined } from 'class-validator';
import { ORDERINGS, SEMANTICS, type Ordering, type Semantics, type Transport } from '../channels/channels.js';
import { DISAGREEMENT_RULES, TOPOLOGIES, type Team, type TeamFile } from '../directory/directory.js';
import type { Sources } from '../teams/plan.js';
import { HANDOFF_FIELDS, type HandoffField } from '../tasks/task.js';
import { flag, identifier, identifiers, integer, listOf, nested, oneOf, Optional, Required, someOf } from './fields.js';
import { FileDto } from './file.js';
import { InboxRulesDto } from './inbox.js';
import { PlanTaskDto, sources } from './plan.js';
import { StopConditionsDto } from './stop-conditions.js';

export class TeamDto {
  @Optional(identifier, "The default is the file's name. Over HTTP it must be the name in the path.")
  name?: string;

  @Optional(oneOf(TOPOLOGIES), 'How its members work together. The default is `supervisor`.')
  topology?: Team['topology'];

  @Optional(identifier, 'The agent that takes its tasks. Without one, the capability or agent that a task names leads.')
  leader?: string;

  @Optional(identifiers, 'Who may be delegated to: agents and, in a hierarchical team, teams. Without any, all agents.')
  members?: string[];

  @Optional(identifier, 'Of a peer team: who takes its tasks, unless it has a plan, and answers for the result.')
  integrator?: string;

  @Optional(oneOf(DISAGREEMENT_RULES), 'Of a peer team: what decides when reviewers differ.')
  disagreement?: Team['disagreement'];

  @Optional(oneOf(['peers']), 'Of a peer team: the other members review each delegated task that names no reviewer.')
  review?: Team['review'];

  @Optional(listOf(PlanTaskDto), 'The tasks by which the runtime leads it, in place of a leader.')
  plan?: PlanTaskDto[];

  @Optional(sources, "Where the plan's result comes from. The default is the tasks that no other depends on.")
  result_from?: Sources;

  @Optional(nested(InboxRulesDto), 'Who gets what waits for a person, and what happens if they do nothing.')
  inbox?: InboxRulesDto;

  @Optional(nested(StopConditionsDto), 'Limits on each of its tasks.')
  stop_conditions?: StopConditionsDto;

  @Optional(someOf(HANDOFF_FIELDS), 'The parts of a handoff that reach a delegated task. The default is all.')
  handoff_fields?: HandoffField[];

  @Optional(integer(4096, 131_072), 'Bytes past which parts of a handoff or a result travel as artifacts.')
  context_cap?: number;
}

class InternalTransportDto {
  @Optional(oneOf(ORDERINGS), 'What its work is ordered by. The default is `session_environment`.')
  channel_key?: Ordering;

  @Optional(flag, 'With `false`, progress output stays off the disk.')
  persistent?: boolean;
}

export class TransportDto implements Transport {
  @Optional(oneOf(SEMANTICS), 'How the command line and the typed client follow a task. The default is `S2`.')
  human?: Semantics;

  @Optional(oneOf(['S1', 'S3']), 'Whether a long tool call is awaited within the turn, or on no worker.')
  capability?: Transport['capability'];

  @Optional(oneOf(['S1', 'S2', 'S3']), 'Whether a remote agent is called blocking, streaming or by handle.')
  collaboration?: Transport['collaboration'];

  @Optional(nested(InternalTransportDto), 'How its work and output travel inside the mesh.')
  internal?: InternalTransportDto;
}

export class TeamFileDto extends FileDto implements TeamFile {
  @IsDefined({ message: "team must be given, with the team's fields below it" })
  @Required(nested(TeamDto), 'The team.')
  team!: TeamDto;

  @Optional(nested(TransportDto), "The team's choice for each plane.")
  transport?: TransportDto;
}
