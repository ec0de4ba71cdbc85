import type { Command } from 'commander';
import { connect } from '../connection.js';
import { table } from '../terminal/table.js';
import { safeLine, safeText } from '../terminal/text.js';
import { positiveNumber } from '../commands/arguments.js';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { gather } from '../commands/listing.js';

export function addPolicy(program: Command): void {
  const policy = daily(program, 'policy', {
    description: "Print the tenant's policy, or an earlier version of it",
    json: 'the version',
    notes: 'What it prints is a file for "handbrain apply". To go back to a version, apply that.',
    examples: ['', '3 > policy.yaml'],
  })
    .argument('[version]', 'as a run names it (default: the latest)', positiveNumber)
    .action(async (wanted: number | undefined, options: DailyOptions) => {
      const [client, { stringify }] = await Promise.all([connect(options.data), import('yaml')]);
      const found = await client.policy(wanted);
      const { version, applied_at, applied_by, ...file } = found;
      const title = `# Version ${version}, applied by ${safeLine(applied_by)} at ${applied_at}`;
      print(options, found, `${title}\n${safeText(stringify(file)).trimEnd()}`);
    });

  daily(policy, 'versions', {
    description: "List the policy's versions, newest first",
    json: 'the list',
    examples: [''],
  })
    .option('--limit <n>', 'the most to list', positiveNumber, 50)
    .action(async (options: DailyOptions & { limit: number }) => {
      const client = await connect(options.data);
      const page = await gather((query) => client.policyVersions(query), options.limit);
      const rows = page.items.map(({ version, applied_at, applied_by }) => [String(version), applied_at, applied_by]);
      print(
        options,
        page,
        rows.length > 0 ? table([['VERSION', 'APPLIED', 'BY'], ...rows]) : 'No policy has been applied.',
      );
    });
}
