import { Option, type Command } from 'commander';
import { INBOX_KINDS, type InboxFilter } from '#contracts';
import type { InboxItem } from '#sdk';
import { connect } from '../connection.js';
import { fromNow } from '../terminal/age.js';
import { questionText, settlingCommands } from '../terminal/hints.js';
import { safeJson, safeLine } from '../terminal/text.js';
import { positiveNumber } from '../commands/arguments.js';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { gather } from '../commands/listing.js';

interface InboxOptions extends DailyOptions, Pick<InboxFilter, 'kind' | 'to'> {
  root?: string;
  limit: number;
}

function expiry({ kind, expires_at, default: fallback }: InboxItem): string {
  if (expires_at === null) return '';
  return `, expires ${fromNow(expires_at)}${fallback === undefined || kind === 'sign_off' ? '' : ` with ${safeJson(fallback)}`}`;
}

function describe(item: InboxItem, data?: string): string {
  const { kind, to, task_id, created_at, message } = item;
  return [
    `${kind} for ${safeLine(to)}, ${fromNow(created_at)}${expiry(item)}: task ${task_id}`,
    `  ${questionText({ ...item, question: message })}`,
    ...settlingCommands(item, data).map((line) => `    ${line}`),
  ].join('\n');
}

export function addInbox(program: Command): void {
  daily(program, 'inbox', {
    description: 'List what waits for a person, with the commands that settle it',
    json: 'the list',
    notes: "A user sees their own items, and an administrator everyone's. What blocks work comes first.",
    examples: ['--kind approval --to legal'],
  })
    .addOption(new Option('--kind <kind>', 'only those of this kind').choices(INBOX_KINDS))
    .option('--to <user>', 'only those for this user')
    .option('--root <task>', "only those of this root's tree")
    .option('--limit <n>', 'the most to list', positiveNumber, 50)
    .action(async (options: InboxOptions) => {
      const { kind, to, root: root_id, limit, data } = options;
      const client = await connect(data);
      const page = await gather((query) => client.inbox({ kind, to, root_id, ...query }), limit);
      print(options, page, page.items.map((item) => describe(item, data)).join('\n\n') || 'Nothing waits.');
      if (page.next_cursor && !options.json) console.error(`These are the first ${limit}. For more, raise --limit.`);
    });
}
