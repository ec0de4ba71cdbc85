import { MAX_VALUE_BYTES } from '../common/limits.js';
import type { ChildSpec, ContextPackage, RootSpec, TaskSpec } from '../tasks/task.js';
import { identifier, integer, json, list, name, names, nested, number, oneOf, Optional, text } from './fields.js';
import { InboxRulesDto } from './inbox.js';
import { permissions } from './permissions.js';
import { CriteriaDto, reviewers } from './review.js';
import { LimitsDto, StopConditionsDto } from './stop-conditions.js';

class TaskSpecDto extends CriteriaDto implements TaskSpec {
  @Optional(identifier, 'What to do. Any agent that declares it may be chosen.')
  capability?: string;

  @Optional(identifier, 'Who does it. Without `capability`, the first one that the agent declares.')
  agent?: string;

  @Optional(identifier, 'The team that does it.')
  team?: string;

  @Optional(identifier, 'The capability to try if nobody takes the task as it is asked for.')
  fallback?: string;

  @Optional(text(MAX_VALUE_BYTES, 0), 'What the task is for.')
  goal?: string;

  @Optional(json, 'What the goal does and does not cover.')
  scope?: unknown;

  @Optional(json, 'What the handler is called with.')
  input?: unknown;

  @Optional(json, 'What the agent is asked to keep to. Those of a root hold for its whole tree.')
  constraints?: unknown;

  @Optional(text(35), 'Its language, such as `de` or `zh-CN`. It is offered only to agents that support it.')
  language?: string;

  @Optional(integer(-1000, 1000), "Of one user's tasks, the higher start first. The default is 0, or the root's.")
  priority?: number;

  @Optional(identifier, 'The set of workers that run it. The default is `default`, or that of the parent.')
  environment?: string;

  @Optional(list, 'Handed down as settled.')
  known_facts?: unknown[];

  @Optional(list, 'Handed down as still open.')
  pending_items?: unknown[];

  @Optional(list, 'Handed down as places to look.')
  references?: unknown[];

  @Optional(permissions, 'The scope that is delegated: it and all below it have no permission outside these.')
  permissions?: string[];

  @Optional(reviewers, 'Who accepts it: an agent, `user:NAME` or `person`. In a peer team, a list of agents too.')
  reviewer?: string | string[];
}

export class RootSpecDto extends TaskSpecDto implements RootSpec {
  @Optional(name, 'The conversation that it belongs to. Without one, it gets a session of its own.')
  session_id?: string;

  @Optional(oneOf(['manual', 'auto']), '`auto` archives the task as soon as it completes.')
  sign_off?: 'manual' | 'auto';

  @Optional(nested(StopConditionsDto), 'Limits. They can only narrow those of the team.')
  stop_conditions?: StopConditionsDto;

  @Optional(nested(InboxRulesDto), "Who gets what waits for a person, where the team's rules leave it open.")
  inbox?: InboxRulesDto;
}

export class ChildSpecDto extends TaskSpecDto implements ChildSpec {
  @Optional(names, 'Names of siblings that must be accepted before it starts.')
  depends_on?: string[];

  @Optional(oneOf(['criteria', 'peers']), 'Who accepts it: the runtime by its criteria, or the rest of a peer team.')
  review?: ChildSpec['review'];

  @Optional(nested(LimitsDto), 'Limits on it and all below it. They can only narrow those of the tree.')
  stop_conditions?: LimitsDto;
}

const fraction = { ...number(0, 1), schema: { ...number(0, 1).schema, nullable: true } };

export class ContextPackageDto implements ContextPackage {
  @Optional(json, 'The result itself.')
  result: unknown;

  @Optional(fraction, 'How sure the agent is.')
  confidence?: number | null;

  @Optional(list, 'The main steps that led to the result.')
  key_reasoning?: unknown[];

  @Optional(list, 'What the result rests on.')
  sources?: unknown[];

  @Optional(list, 'What remains unknown.')
  open_questions?: unknown[];
}
