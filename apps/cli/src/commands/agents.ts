import type { Command } from 'commander';
import { connect } from '../connection.js';
import { table } from '../terminal/table.js';
import { daily, print, type DailyOptions } from './daily.js';

const HEADINGS = ['AGENT', 'VERSION', 'ENVIRONMENT', 'STATUS', 'MODEL', 'CAPABILITIES'];

export function addAgents(program: Command): void {
  daily(program, 'agents', {
    description: 'List the agents that workers have registered',
    json: 'the list, with descriptions and schemas,',
    examples: ['--json'],
  }).action(async (options: DailyOptions) => {
    const client = await connect(options.data);
    const page = await client.agents();
    const rows = page.items.map(({ agent_id, version, environment, availability, model, capabilities }) => [
      agent_id,
      version,
      environment,
      availability,
      model ?? '-',
      capabilities.map(({ name }) => name).join(', '),
    ]);
    const none = 'No agents. Serve some with "handbrain worker FILE".';
    print(options, page, rows.length > 0 ? table([HEADINGS, ...rows]) : none);
  });
}
