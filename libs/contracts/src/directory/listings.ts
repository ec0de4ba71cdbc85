import type { AgentListing, AgentQuery, Availability, DirectoryEntry } from './directory.js';
import { objectionTo } from './fitness.js';

// From the directory to what people and agents see of it.

/** Of one agent's versions, that which takes new runs: not withdrawn, online, and registered last, in that order. */
export function currentOf<Entry extends DirectoryEntry>(versions: Entry[]): Entry | undefined {
  const rank = ({ withdrawn, online }: Entry): number => Number(!withdrawn) * 2 + Number(online);
  return versions.toSorted((a, b) => rank(b) - rank(a) || b.since - a.since)[0];
}

export const takesNewRuns = ({ online, maintenance, withdrawn }: DirectoryEntry): boolean =>
  online && maintenance === undefined && !withdrawn;

function listingOf(entry: DirectoryEntry, agents: DirectoryEntry[]): AgentListing {
  const { agent_id, version, model, environment, online, maintenance, load, workers, slots } = entry;
  const versions = agents.filter((other) => other.agent_id === agent_id && other.environment === environment);
  const availability: Availability = maintenance !== undefined ? 'maintenance' : online ? 'online' : 'offline';
  return {
    agent_id,
    version,
    model,
    environment,
    current: !entry.withdrawn && currentOf(versions) === entry,
    availability,
    maintenance,
    current_load: load,
    workers: workers.length,
    slots,
    capabilities: entry.capabilities.map(({ evaluates, checks_input, ...declared }) => ({
      ...declared,
      current_load: Math.max(load, declared.current_load ?? 0),
      availability: availability === 'online' ? (declared.availability ?? availability) : availability,
    })),
  };
}

/** The agents that fit the query, each with those of its capabilities that do. */
export function searchAgents(agents: DirectoryEntry[], query: AgentQuery): AgentListing[] {
  const is = <T>(wanted: T | undefined, actual: T): boolean => wanted === undefined || wanted === actual;
  const demand = { language: query.language, tokens: () => query.input_tokens ?? 0 };
  return agents
    .filter(({ agent_id, environment }) => is(query.agent, agent_id) && is(query.environment, environment))
    .sort((a, b) => a.agent_id.localeCompare(b.agent_id, 'en') || b.since - a.since)
    .map((entry) => listingOf(entry, agents))
    .flatMap((listing) => {
      const capabilities = listing.capabilities.filter(
        (one) =>
          is(query.capability, one.name) && is(query.availability, one.availability) && !objectionTo(one, demand),
      );
      return capabilities.length > 0 ? { ...listing, capabilities } : [];
    });
}
