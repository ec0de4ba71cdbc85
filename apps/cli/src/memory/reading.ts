import { Option, type Command } from 'commander';
import { MEMORY_STATUSES, type MemoryQuery } from '#contracts';
import { wholeNumber } from '../commands/arguments.js';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { connect } from '../connection.js';
import { safeLine } from '../terminal/text.js';
import { entryText, listText } from './text.js';

export function addReading(memory: Command): void {
  daily(memory, 'search', {
    description: 'Find entries by keyword, the best match first, or list the newest',
    json: 'the list',
    examples: ['TEAM release day', 'TEAM --status demoted'],
  })
    .argument('<team>', "the team's name")
    .argument('[words...]', 'the keywords')
    .addOption(new Option('--status <status>', 'only these (default: verified)').choices([...MEMORY_STATUSES, 'all']))
    .option('--limit <n>', 'the most to list, up to 100 (default: 50)', wholeNumber)
    .option('--cursor <cursor>', 'go on where an earlier search ended')
    .action(async (team: string, words: string[], options: DailyOptions & MemoryQuery) => {
      const { status, limit, cursor } = options;
      const client = await connect(options.data);
      const page = await client.memory.search(team, { q: words.join(' '), status, limit, cursor });
      print(options, page, listText(page.items));
      if (page.next_cursor && !options.json) console.error(`For more, add --cursor ${safeLine(page.next_cursor)}`);
    });

  daily(memory, 'show', {
    description: 'Show an entry, with its source and history',
    json: 'the entry',
    examples: ['TEAM ENTRY'],
  })
    .argument('<team>', "the team's name")
    .argument('<entry>', "the entry's id")
    .action(async (team: string, id: string, options: DailyOptions) => {
      const client = await connect(options.data);
      const entry = await client.memory.get(team, id);
      print(options, entry, entryText(entry));
    });
}
