import type { Command } from 'commander';
import type { Team } from '#contracts';
import { connect } from '../connection.js';
import { safeJson, safeLine } from '../terminal/text.js';
import { daily, type DailyOptions } from './daily.js';

export function addApply(program: Command): void {
  daily(program, 'apply', {
    description: 'Create or update the teams in a file',
    json: 'the teams',
    examples: ['newsroom.yaml'],
  })
    .argument('<file>', 'a team file, in YAML or JSON')
    .action(async (file: string, { data, json }: DailyOptions) => {
      const { readTeams } = await import('../teams.js');
      const teamFiles = await readTeams(file);
      if (teamFiles.length === 0) {
        throw new Error(`${file} is not a team file: it has no "team". Agents are served by "handbrain worker"`);
      }
      const client = await connect(data);
      const items: Team[] = [];
      for (const teamFile of teamFiles) {
        const { team } = await client.putTeam(teamFile).catch((cause: unknown) => {
          throw new Error(`${file}, team ${safeJson(teamFile.team.name)}: ${(cause as Error).message}`, { cause });
        });
        items.push(team);
        if (!json) console.log(`Applied team ${safeLine(team.name)}`);
      }
      if (json) console.log(safeJson({ items }, 2));
    });
}
