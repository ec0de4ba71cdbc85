import { Argument, type Command } from 'commander';
import { CHANNEL_CLASSES } from '#contracts';
import { wholeNumber } from '../commands/arguments.js';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { connect } from '../connection.js';
import { addDeadLetters } from './dead-letters.js';
import { reportText } from './report.js';
import { addSuspending } from './suspending.js';

interface ChannelsOptions extends DailyOptions {
  limit?: number;
  contracts?: boolean;
}

export function addChannels(program: Command): void {
  const channels = daily(program, 'channels', {
    description: 'Show what waits in the channels, and suspend or resume one',
    json: 'the report',
    examples: ['--limit 20', 'work', 'suspend --user alice --for 10m'],
  })
    .addArgument(new Argument('[class]', 'only this class, with its contract').choices(CHANNEL_CLASSES))
    .option('--limit <n>', "how many of each class's deepest and oldest channels, up to 100 (default: 10)", wholeNumber)
    .option('--contracts', 'also print what each class promises')
    .action(async (name: string | undefined, options: ChannelsOptions) => {
      const client = await connect(options.data);
      const all = await client.channels({ limit: options.limit });
      const report = { ...all, items: all.items.filter((one) => name === undefined || one.class === name) };
      print(options, report, reportText(report, options.contracts ?? name !== undefined));
    });
  addSuspending(channels);
  addDeadLetters(channels);
}
