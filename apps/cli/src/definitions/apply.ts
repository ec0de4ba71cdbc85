import { teamFaults, type PolicyVersion, type Team } from '#contracts';
import type { Client } from '#sdk';
import { checkAmong, type Definition } from './check.js';

/** A policy comes back with its version. */
export type Applied = Omit<Definition, 'policy'> & { policy?: PolicyVersion };

/** Applies nothing unless all definitions fit the mesh. `onApplied` hears of each as it is stored. */
export async function applyDefinitions(
  client: Client,
  definitions: Definition[],
  onApplied?: (applied: Applied) => void,
): Promise<void> {
  const [stored, agents] = await Promise.all([client.teams(), client.agents()]);
  const teams = stored.items.map(({ team }) => team as Team);
  const isAgent = (name: string): boolean => agents.items.some(({ agent_id }) => agent_id === name);
  checkAmong(definitions, { teams, isAgent });

  // The gateway judges one team at a time, so each waits for those without which it would be refused.
  const fitsNow = ({ team }: Definition): boolean => !team || teamFaults(team, { teams, isAgent }).length === 0;
  const pending = [...definitions];
  while (pending.length > 0) {
    const [next] = pending.splice(Math.max(pending.findIndex(fitsNow), 0), 1) as [Definition];
    const applied = await put(client, next);
    if (next.team) teams.push(next.team);
    onApplied?.(applied);
  }
}

async function put(client: Client, { policy, ...rest }: Definition): Promise<Applied> {
  const { source, team, rates, quotas } = rest;
  try {
    if (rates) await client.putRates({ rates });
    if (quotas) await client.putQuotas({ quotas });
    if (team) {
      const { transport, ...fields } = team;
      await client.putTeam({ team: fields, transport });
    }
    return { ...rest, ...(policy && { policy: await client.putPolicy({ policy }) }) };
  } catch (cause) {
    throw new Error(`${source.file}, line ${source.lineOf([])}: ${(cause as Error).message}`, { cause });
  }
}
