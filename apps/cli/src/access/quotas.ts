import type { Command } from 'commander';
import type { Allowance, QuotaUsage } from '#contracts';
import { connect } from '../connection.js';
import { fromNow } from '../terminal/age.js';
import { table } from '../terminal/table.js';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { costText } from '../tasks/record.js';

const allowance = ({ limit, per }: Allowance): string => `${limit} in ${per}`;

const row = ({ tenant = '', user, rate, active_tasks, cost, used, resets_at }: QuotaUsage): string[] => [
  user === undefined ? `tenant ${tenant}` : `user ${user}`,
  rate ? allowance(rate) : '-',
  active_tasks === undefined ? '-' : `${used.active_tasks ?? 0} of ${active_tasks}`,
  cost ? `${costText(used.cost ?? 0)} of ${allowance(cost)}` : '-',
  resets_at ? fromNow(resets_at) : '-',
];

export function addQuotas(program: Command): void {
  daily(program, 'quotas', {
    description: 'Show the quotas that bind a user, and what is used of them',
    json: 'the list',
    notes: 'Quotas are set with "handbrain apply".',
    examples: ['', '--user alice'],
  })
    .option('--user <name>', "another user's, for an administrator or a viewer")
    .option('--tenant <name>', "another tenant's, for the operator")
    .action(async ({ user, tenant, ...options }: DailyOptions & { user?: string; tenant?: string }) => {
      const page = await (await connect(options.data)).quotaUsage({ user, tenant });
      const headings = ['OF', 'RATE', 'ACTIVE TASKS', 'COST', 'PERIOD ENDS'];
      print(options, page, page.items.length > 0 ? table([headings, ...page.items.map(row)]) : 'No quota applies.');
    });
}
