import type { Command } from 'commander';
import type { Team } from '#contracts';
import { connect } from '../connection.js';
import type { Applied } from './apply.js';
import { safeJson, safeLine } from '../terminal/text.js';
import { daily, type DailyOptions } from '../commands/daily.js';

function describe({ team, policy, rates, quotas = [] }: Applied): string {
  if (team) return `team ${safeLine(team.name)}`;
  if (policy) return `version ${policy.version} of the policy`;
  const { length } = rates ?? quotas;
  return `${length} ${rates ? 'rate' : 'quota'}${length === 1 ? '' : 's'}`;
}

export function addApply(program: Command): void {
  daily(program, 'apply', {
    description: 'Create or update the teams in a file, or replace the policy, the quotas or the rates',
    json: 'what was applied',
    examples: ['newsroom.yaml', 'policy.yaml'],
  })
    .argument('<file>', 'YAML or JSON, with "team", "policy", "quotas" or "rates" in each document')
    .action(async (file: string, { data, json }: DailyOptions) => {
      const [{ isAdapterFile, readDocuments }, { checkDocuments }, { applyDefinitions }] = await Promise.all([
        import('./documents.js'),
        import('./check.js'),
        import('./apply.js'),
      ]);
      const sources = await readDocuments(file);
      if (sources.length === 0) throw new Error(`${file} is empty`);
      if (isAdapterFile(sources)) {
        throw new Error(
          `${file} has no "team", "policy", "quotas" or "rates". Agents are served by "handbrain worker"`,
        );
      }
      const definitions = checkDocuments(sources);
      const applied = { items: [] as Team[] };
      await applyDefinitions(await connect(data), definitions, (one) => {
        const { source, faults, team, ...single } = one;
        if (team) applied.items.push(team);
        else Object.assign(applied, single);
        if (!json) console.log(`Applied ${describe(one)}`);
      });
      if (json) console.log(safeJson(applied, 2));
    });
}
