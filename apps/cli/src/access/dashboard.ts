import type { Command } from 'commander';
import { connect } from '../connection.js';
import { safeLine } from '../terminal/text.js';
import { daily, print, type DailyOptions } from '../commands/daily.js';

export function addDashboard(program: Command): void {
  daily(program, 'dashboard', {
    description: 'Print a link that opens the dashboard and signs you in',
    json: 'the link',
    notes: 'It works once, within 10 minutes. Whoever opens it can do all that your token can.',
    examples: [''],
  }).action(async (options: DailyOptions) => {
    const link = await (await connect(options.data)).signInLink();
    print(options, link, safeLine(link.url));
  });
}
