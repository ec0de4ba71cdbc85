import { teamFaults, type Team } from '#contracts';
import type { Client } from '#sdk';
import { checkAmong, type Definition } from './check.js';

/** Applies nothing unless all definitions fit the mesh. `onApplied` hears of each as it is stored. */
export async function applyDefinitions(
  client: Client,
  definitions: Definition[],
  onApplied?: (definition: Definition) => void,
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
    await put(client, next);
    if (next.team) teams.push(next.team);
    onApplied?.(next);
  }
}

async function put(client: Client, { source, team, rates }: Definition): Promise<void> {
  try {
    if (rates) await client.putRates({ rates });
    if (team) {
      const { transport, ...fields } = team;
      await client.putTeam({ team: fields, transport });
    }
  } catch (cause) {
    throw new Error(`${source.file}, line ${source.lineOf([])}: ${(cause as Error).message}`, { cause });
  }
}
