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
      const [{ isAdapterFile, readDocuments }, { checkDocuments }, { applyDefinitions }] = await Promise.all([
        import('../definitions/documents.js'),
        import('../definitions/check.js'),
        import('../definitions/apply.js'),
      ]);
      const sources = await readDocuments(file);
      if (sources.length === 0) throw new Error(`${file} is empty`);
      if (isAdapterFile(sources)) {
        throw new Error(`${file} has no "team" and no "rates". Agents are served by "handbrain worker"`);
      }
      const definitions = checkDocuments(sources);
      const applied: { items: Team[]; rates?: Rate[] } = { items: [] };
      await applyDefinitions(await connect(data), definitions, ({ team, rates = [] }) => {
        if (team) applied.items.push(team);
        else applied.rates = rates;
        const what = team ? `team ${safeLine(team.name)}` : `${rates.length} ${rates.length === 1 ? 'rate' : 'rates'}`;
        if (!json) console.log(`Applied ${what}`);
      });
      if (json) console.log(safeJson(applied, 2));
    });
}
