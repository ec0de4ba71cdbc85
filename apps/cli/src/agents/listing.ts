import type { CapabilityListing } from '#contracts';
import type { AgentListing } from '#sdk';
import { table } from '../terminal/table.js';

const HEADINGS = ['AGENT', 'VERSION', 'ENVIRONMENT', 'STATUS', 'LOAD', 'MODEL', 'CAPABILITIES'];

function capabilityText({ name, constraints = {}, availability }: CapabilityListing, agent: AgentListing): string {
  const { max_input_tokens: limit, supported_languages: languages } = constraints;
  const notes = [limit && `${limit} tokens`, languages?.join(' '), availability !== agent.availability && availability];
  return notes.some(Boolean) ? `${name} (${notes.filter(Boolean).join('; ')})` : name;
}

export function listingText(items: AgentListing[]): string {
  const rows = items.map((agent) => [
    agent.agent_id,
    agent.current ? agent.version : `${agent.version} (not current)`,
    agent.environment,
    agent.availability,
    agent.workers > 0 ? `${Math.round(agent.current_load * 100)}%` : '-',
    agent.model ?? '-',
    agent.capabilities.map((capability) => capabilityText(capability, agent)).join(', '),
  ]);
  return table([HEADINGS, ...rows]);
}
