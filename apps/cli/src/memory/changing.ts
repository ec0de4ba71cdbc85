import { Option, type Command } from 'commander';
import { MEMORY_SCOPES, type MemoryEntry, type MemoryScope } from '#contracts';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { connect } from '../connection.js';
import { outcomeText } from './text.js';

interface AddOptions extends DailyOptions {
  scope?: MemoryScope;
  user?: string;
  session?: string;
  expiresIn?: string;
}

interface UpdateOptions extends DailyOptions {
  expiresIn?: string;
  reason?: string;
}

const STRIKES = [
  ['demote', 'Keep an entry from agents until it is updated', "'Not sure that this still holds'"],
  ['retire', 'Take an entry out of use for good', "'The service is gone'"],
] as const;

const report = (options: DailyOptions, entry: MemoryEntry): void => print(options, entry, outcomeText(entry));

export function addChanging(memory: Command): void {
  daily(memory, 'add', {
    description: 'Add an entry that you vouch for',
    json: 'the entry',
    examples: ["TEAM 'Releases go out on Tuesdays'", "TEAM 'Answer in Chinese' --scope user --expires-in 1y"],
  })
    .argument('<team>', "the team's name")
    .argument('<text>', 'what the team should remember')
    .addOption(new Option('--scope <scope>', 'whose tasks find it (default: team)').choices(MEMORY_SCOPES))
    .addOption(new Option('--user <name>', "only this user's tasks").implies({ scope: 'user' }).conflicts('session'))
    .addOption(new Option('--session <id>', "only this session's tasks").implies({ scope: 'session' }))
    .option('--expires-in <duration>', 'such as 30d (default: 90d)')
    .action(async (team: string, text: string, options: AddOptions) => {
      const { scope, user, session: session_id, expiresIn: expires_in } = options;
      const client = await connect(options.data);
      report(options, await client.memory.add(team, { text, scope, user, session_id, expires_in }));
    });

  daily(memory, 'update', {
    description: "Change an entry's text or expiry, and vouch for it",
    json: 'the entry',
    notes: 'An update restores an entry that is demoted or expired.',
    examples: ["TEAM ENTRY 'Releases go out on Mondays' --reason 'Moved in May'", 'TEAM ENTRY --expires-in 1y'],
  })
    .argument('<team>', "the team's name")
    .argument('<entry>', "the entry's id")
    .argument('[text]', 'the new text')
    .option('--expires-in <duration>', 'from now, such as 30d')
    .option('--reason <text>', 'why, for its history')
    .action(async (team: string, id: string, text: string | undefined, options: UpdateOptions) => {
      const { expiresIn: expires_in, reason } = options;
      const client = await connect(options.data);
      report(options, await client.memory.update(team, id, { text, expires_in, reason }));
    });

  for (const [name, description, example] of STRIKES) {
    daily(memory, name, { description, json: 'the entry', examples: [`TEAM ENTRY ${example}`] })
      .argument('<team>', "the team's name")
      .argument('<entry>', "the entry's id")
      .argument('<reason>', 'why, for its history')
      .action(async (team: string, id: string, reason: string, options: DailyOptions) => {
        const client = await connect(options.data);
        report(options, await client.memory[name](team, id, reason));
      });
  }
}
