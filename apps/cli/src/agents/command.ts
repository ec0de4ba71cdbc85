import { Option, type Command } from 'commander';
import { AVAILABILITIES, type AgentQuery } from '#contracts';
import { wholeNumber } from '../commands/arguments.js';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { connect } from '../connection.js';
import { addAudit } from './audit.js';
import { listingText } from './listing.js';
import { addMaintenance } from './maintenance.js';
import { addVersions } from './versions.js';

export function addAgents(program: Command): void {
  const agents = daily(program, 'agents', {
    description: 'Search the agents that workers have registered, audit them, and manage their versions',
    json: 'the list, with descriptions and schemas,',
    examples: ['--capability translation --language zh --tokens 6000', 'audit', 'rollback translator'],
  })
    .option('--capability <name>', 'only this capability')
    .option('--language <tag>', 'only those that support this language, or name none')
    .option('--tokens <n>', 'only those that take an input of so many tokens', wholeNumber)
    .option('--environment <name>', 'only those of this environment')
    .addOption(new Option('--availability <status>', 'only those with this status').choices(AVAILABILITIES))
    .action(async (options: DailyOptions & AgentQuery & { tokens?: number }) => {
      const { capability, language, tokens: input_tokens, environment, availability } = options;
      const query = { capability, language, input_tokens, environment, availability };
      const page = await (await connect(options.data)).agents(query);
      const searched = Object.values(query).some((value) => value !== undefined);
      const none = searched ? 'No agent fits.' : 'No agents. Serve some with "handbrain worker FILE".';
      print(options, page, page.items.length > 0 ? listingText(page.items) : none);
    });
  for (const add of [addAudit, addMaintenance, addVersions]) add(agents);
}
