import { Option, type Command } from 'commander';
import { ACT_OUTCOMES, type AuditEntry, type AuditFilter } from '#contracts';
import { nameText } from '../channels/keys.js';
import { connect } from '../connection.js';
import { table } from '../terminal/table.js';
import { positiveNumber } from '../commands/arguments.js';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { gather } from '../commands/listing.js';

interface AuditOptions extends DailyOptions, Omit<AuditFilter, 'on_behalf_of'> {
  onBehalfOf?: string;
  limit: number;
}

const HEADINGS = ['TIME', 'ACTOR', 'FOR', 'ACTION', 'OUTCOME', 'TARGET', 'DETAIL'];

const cell = (name?: string): string => (name === undefined ? '-' : nameText(name));

function row(act: AuditEntry): string[] {
  return [
    act.timestamp.replace(/\.\d+/, ''),
    cell(act.actor) + (act.actor_tenant ? ` of ${act.actor_tenant}` : ''),
    cell(act.on_behalf_of),
    act.action,
    act.outcome,
    cell(act.target),
    [act.permission, act.detail, act.code].filter(Boolean).join(', '),
  ];
}

export function addAudit(program: Command): void {
  daily(program, 'audit', {
    description: 'List who did what on whose behalf, newest first',
    json: 'the list',
    notes: "It shows the token's own tenant, and takes the role admin or viewer.",
    examples: ['--actor alice --since 24h', '--action token', '--outcome refused --target TASK'],
  })
    .option('--actor <name>', 'only acts of this user, or of agent:NAME')
    .option('--on-behalf-of <user>', 'only what agents did for this user')
    .option('--action <action>', 'only this one, such as token.issue, or all of a kind, such as token')
    .option('--target <id>', "only acts on this; a root's id stands for its tree")
    .addOption(new Option('--outcome <outcome>', 'only acts with this outcome').choices(ACT_OUTCOMES))
    .option('--since <when>', 'only acts from this time on, or from this duration ago')
    .option('--until <when>', 'only acts up to this time, or to this duration ago')
    .option('--limit <n>', 'the most to list', positiveNumber, 50)
    .action(async (options: AuditOptions) => {
      const { actor, onBehalfOf: on_behalf_of, action, target, outcome, since, until, limit } = options;
      const filter = { actor, on_behalf_of, action, target, outcome, since, until };
      const client = await connect(options.data);
      const page = await gather((query) => client.audit({ ...filter, ...query }), limit);
      print(options, page, page.items.length > 0 ? table([HEADINGS, ...page.items.map(row)]) : 'No acts.');
      if (page.next_cursor && !options.json) console.error(`These are the newest ${limit}. For more, raise --limit.`);
    });
}
