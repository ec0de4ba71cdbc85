import { Option, type Command } from 'commander';
import type { ChannelKey } from '#contracts';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { connect } from '../connection.js';
import { keyLabel } from './keys.js';

interface KeyOptions extends DailyOptions, Omit<ChannelKey, 'session_id'> {
  session?: string;
}

function withKey(command: Command): Command {
  const ofSession = ['session', 'environment'];
  return command
    .addOption(new Option('--user <name>', "this user's new tasks").conflicts(ofSession))
    .addOption(new Option('--model <name>', 'with --user: only those for this model').conflicts(ofSession))
    .option('--session <id>', "this session's turns")
    .option('--environment <name>', 'with --session: only those in this environment');
}

function keyOf({ user, model, session: session_id, environment }: KeyOptions): ChannelKey {
  if ((user ?? session_id) === undefined) throw new Error('Name a channel with --user or --session');
  return { user, model, session_id, environment };
}

export function addSuspending(channels: Command): void {
  withKey(
    daily(channels, 'suspend', {
      description: "Stop a user's new tasks, or a session's turns, from starting",
      json: 'the suspension',
      notes: "A user's tasks that have started go on, and a session's running turns finish.",
      examples: ['--user alice --model small --for 10m', '--session mine'],
    }),
  )
    .option('--for <duration>', 'for this long, such as 10m (default: until it is resumed)')
    .action(async (options: KeyOptions & { for?: string }) => {
      const key = keyOf(options);
      const client = await connect(options.data);
      const suspension = await client.suspendChannel(key, { for: options.for });
      print(options, suspension, `Suspended ${keyLabel(key)} until ${suspension.until ?? 'it is resumed'}`);
    });

  withKey(
    daily(channels, 'resume', {
      description: 'End a suspension, named as it was made',
      json: 'whether it was suspended',
      examples: ['--user alice --model small'],
    }),
  ).action(async (options: KeyOptions) => {
    const key = keyOf(options);
    const client = await connect(options.data);
    const resumption = await client.resumeChannel(key);
    const unchanged = `Nothing changed: there is no suspension of ${keyLabel(key)}`;
    print(options, resumption, resumption.was_suspended ? `Resumed ${keyLabel(key)}` : unchanged);
  });
}
