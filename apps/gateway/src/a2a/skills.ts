import { DEFAULT_ENVIRONMENT, Refusal } from '#contracts';
import type { CapabilityDeclaration, DirectoryEntry, RootSpec } from '#contracts';
import { currentAmong } from '../directory/current.js';
import type { Call } from './call.js';

/** An agent or a team, as A2A knows it. */
export interface Addressee {
  description: string;
  version: string;
  skills: Skill[];
}

export interface Skill extends CapabilityDeclaration {
  /** How a task asks for it. */
  spec: RootSpec;
}

const currentIn = (agents: DirectoryEntry[], id: string): DirectoryEntry | undefined =>
  currentAmong(agents.filter(({ agent_id }) => agent_id === id))[0];

const skillsOf = (entry: DirectoryEntry | undefined, spec: RootSpec): Skill[] =>
  entry?.capabilities.map((one) => ({
    ...one,
    spec: {
      ...spec,
      capability: one.name,
      ...(entry.environment !== DEFAULT_ENVIRONMENT && { environment: entry.environment }),
    },
  })) ?? [];

/** A team goes before an agent of its name, which is then most likely its leader. */
export async function addresseeOf({ backend, by: { tenant }, name }: Call): Promise<Addressee> {
  const { agents, teams } = await backend.state('directory', { tenant });
  const team = teams.find((one) => one.name === name);
  if (!team) {
    const agent = currentIn(agents, name);
    if (!agent) throw new Refusal('unknown_agent', `There is no agent or team ${JSON.stringify(name)}`);
    const description = agent.capabilities.map((one) => one.description ?? one.name).join('; ');
    return { description, version: agent.version, skills: skillsOf(agent, { agent: name }) };
  }
  const { plan, integrator, leader = integrator, members } = team;
  const description = `The team "${name}"${members ? `, of ${members.join(', ')}` : ''}`;
  // Without a leader, whoever has the capability leads.
  const leaders = plan
    ? []
    : leader
      ? [leader]
      : (members ?? [...new Set(agents.map(({ agent_id }) => agent_id))].sort());
  const skills = new Map<string, Skill>();
  for (const skill of leaders.flatMap((id) => skillsOf(currentIn(agents, id), { team: name })))
    if (!skills.has(skill.name)) skills.set(skill.name, skill);
  const whole = { name, description, spec: { team: name } };
  return { description, version: '1', skills: skills.size > 0 ? [...skills.values()] : [whole] };
}
