import type { Command } from 'commander';
import type { DeadLetter } from '#contracts';
import { wholeNumber } from '../commands/arguments.js';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { connect } from '../connection.js';
import { ageText } from '../terminal/age.js';
import { table } from '../terminal/table.js';
import { safeLine } from '../terminal/text.js';
import { keyLabel } from './keys.js';

const HEADINGS = ['ID', 'AGE', 'KEY', 'COMMAND', 'ERROR'];
const MOVES = [
  ['replay', 'replayDeadLetter', 'Replayed', "Send a dead letter again, at the end of its session's channel"],
  ['discard', 'discardDeadLetter', 'Discarded', 'Delete a dead letter'],
] as const;

function row({ id, failed_at, key, command, error }: DeadLetter): string[] {
  const { type, task_id } = (command ?? {}) as Record<string, unknown>;
  const what = [type, task_id].filter((word) => typeof word === 'string').join(' ');
  return [id, ageText(Date.now() - Date.parse(failed_at)), keyLabel(key), what || '-', error];
}

export function addDeadLetters(channels: Command): void {
  daily(channels, 'dead-letters', {
    description: 'List the commands that the inbox gave up, oldest first',
    json: 'the list, with each whole command,',
    examples: ['--json'],
  })
    .option('--limit <n>', 'the most to list, up to 100 (default: 50)', wholeNumber)
    .option('--after <id>', 'only those after this one')
    .action(async (options: DailyOptions & { limit?: number; after?: string }) => {
      const client = await connect(options.data);
      const page = await client.deadLetters({ limit: options.limit, cursor: options.after });
      print(options, page, page.items.length > 0 ? table([HEADINGS, ...page.items.map(row)]) : 'No dead letters.');
      if (page.next_cursor && !options.json) console.error(`For more, add --after ${safeLine(page.next_cursor)}.`);
    });

  for (const [name, method, done, description] of MOVES) {
    daily(channels, name, { description, json: 'its id', examples: ['17'] })
      .argument('<id>', "the letter's id")
      .action(async (id: string, options: DailyOptions) => {
        const client = await connect(options.data);
        print(options, await client[method](id), `${done} dead letter ${safeLine(id)}`);
      });
  }
}
