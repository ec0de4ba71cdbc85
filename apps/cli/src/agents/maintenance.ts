import type { Command } from 'commander';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { connect } from '../connection.js';
import { listingText } from './listing.js';

export function addMaintenance(agents: Command): void {
  daily(agents, 'maintain', {
    description: 'Put an agent in maintenance, so that it takes no new runs',
    json: 'its versions',
    notes: 'Runs under way go on. New tasks go to another agent that fits, or wait for this one.',
    examples: ["translator 'New model, back at noon'"],
  })
    .argument('<agent>', "the agent's id")
    .argument('[reason]', 'what the tasks that wait for it are told')
    .action(async (agent: string, reason: string | undefined, options: DailyOptions) => {
      const page = await (await connect(options.data)).maintainAgent(agent, reason);
      print(options, page, listingText(page.items));
    });

  daily(agents, 'resume', { description: "End an agent's maintenance", json: 'its versions', examples: ['translator'] })
    .argument('<agent>', "the agent's id")
    .action(async (agent: string, options: DailyOptions) => {
      const page = await (await connect(options.data)).resumeAgent(agent);
      print(options, page, listingText(page.items));
    });
}
