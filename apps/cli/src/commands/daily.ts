import type { Command } from 'commander';
import { DEFAULT_DATA } from '../connection.js';
import { safeJson } from '../terminal/text.js';

export interface DailyOptions {
  data?: string;
  json?: boolean;
}

interface Help {
  description: string;
  /** What `--json` prints. */
  json: string;
  notes?: string;
  examples: string[];
}

/** A command takes `--data` and `--json` wherever they stand, also those that were meant for its subcommand. */
function handOptionsDown(command: Command, subcommand: Command): void {
  for (const option of command.options) {
    const name = option.attributeName();
    if (command.getOptionValueSource(name) !== 'cli') continue;
    if (!subcommand.options.some(({ long }) => long === option.long))
      subcommand.error(`error: unknown option '${option.long ?? name}'`);
    subcommand.setOptionValue(name, command.getOptionValue(name));
  }
}

/** Adds a command that is a client of a running mesh. */
export function daily(parent: Command, name: string, { description, json, notes, examples }: Help): Command {
  const called = ['handbrain', ...(parent.parent ? [parent.name()] : []), name].join(' ');
  const example = ['Example:', ...examples.map((words) => `  ${called} ${words}`.trimEnd())].join('\n');
  return parent
    .command(name)
    .hook('preSubcommand', handOptionsDown)
    .description(description)
    .option('--data <dir>', `the folder of "handbrain up" (default: HANDBRAIN_URL if set, else ${DEFAULT_DATA})`)
    .option('--json', `print ${json} as JSON`)
    .addHelpText('after', `\n${notes ? `${notes}\n\n` : ''}${example}`);
}

/** Prints `value` for `--json`, and otherwise the text, which must be safe already. */
export function print({ json }: DailyOptions, value: unknown, text: string): void {
  console.log(json ? safeJson(value, 2) : text);
}
