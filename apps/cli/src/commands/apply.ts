import type { Command } from 'commander';
import type { Rate, Team } from '#contracts';
import { connect } from '../connection.js';
import { safeJson, safeLine } from '../terminal/text.js';
import { daily, type DailyOptions } from './daily.js';

export function addApply(program: Command): void {
  daily(program, 'apply', {
    description: 'Create or update the teams in a file, or replace the rates',
    json: 'the teams and rates',
    examples: ['newsroom.yaml'],
  })
    .argument('<file>', 'YAML or JSON, with "team" or "rates" in each document')
    .action(async (file: string, { data, json }: DailyOptions) => {
      const { applyDefinition, readDefinitions } = await import('../definitions.js');
      const definitions = await readDefinitions(file);
      if (definitions.length === 0) {
        throw new Error(`${file} has no "team" and no "rates". Agents are served by "handbrain worker"`);
      }
      const client = await connect(data);
      const applied: { items: Partial<Team>[]; rates?: Rate[] } = { items: [] };
      for (const definition of definitions) {
        const stored = await applyDefinition(client, definition, file);
        if ('team' in stored) {
          applied.items.push({ ...stored.team, transport: stored.transport });
          if (!json) console.log(`Applied team ${safeLine(stored.team.name ?? '')}`);
        } else {
          const { length } = (applied.rates = stored.rates);
          if (!json) console.log(`Applied ${length} ${length === 1 ? 'rate' : 'rates'}`);
        }
      }
      if (json) console.log(safeJson(applied, 2));
    });
}
