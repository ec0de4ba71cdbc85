import { AVAILABILITIES, type AgentQuery, type Availability } from '../directory/directory.js';
import { MAX_MEMORY_TEXT, MEMORY_SCOPES, type MemoryProposal, type MemoryScope } from '../context/memory.js';
import { identifier, integer, name, oneOf, Optional, Required, text } from './fields.js';

/** All of a search of the directory but its one number, which a URL holds as text. */
export class AgentFilterDto implements AgentQuery {
  @Optional(identifier, 'Only this agent.')
  agent?: string;

  @Optional(identifier, 'Only this capability.')
  capability?: string;

  @Optional(text(35), 'Only capabilities that support this language, or name none.')
  language?: string;

  @Optional(identifier, 'Only this environment.')
  environment?: string;

  @Optional(oneOf(AVAILABILITIES), 'Only capabilities with this availability.')
  availability?: Availability;
}

export class AgentQueryDto extends AgentFilterDto {
  @Optional(integer(0, Number.MAX_SAFE_INTEGER), 'Only capabilities that take an input of so many tokens.')
  input_tokens?: number;
}

export class MemoryProposalDto implements MemoryProposal {
  @Required(text(MAX_MEMORY_TEXT), 'What to remember.')
  text!: string;

  @Optional(oneOf(MEMORY_SCOPES), 'Who finds it.')
  scope?: MemoryScope;

  @Optional(name, 'A duration.')
  expires_in?: string;

  @Optional(name, 'The id of an entry that it updates.')
  replaces?: string;
}
