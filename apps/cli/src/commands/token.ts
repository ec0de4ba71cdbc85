import type { Command } from 'commander';
import { ROLES, type Bearer } from '#contracts';
import { connect } from '../connection.js';
import { safeLine } from '../terminal/text.js';
import { daily, print, type DailyOptions } from './daily.js';

export function addToken(program: Command): void {
  daily(program, 'token', {
    description: 'Issue a token for a user',
    json: 'the token',
    notes: `It is shown only now, and cannot be revoked. The user sets it as HANDBRAIN_TOKEN,
with HANDBRAIN_URL.`,
    examples: ['--user alice'],
  })
    .requiredOption('--user <name>', 'who it stands for')
    .option('--role <role>', `${ROLES.join(' or ')} (default: user)`)
    .option('--tenant <name>', 'the only one is "default"')
    .action(async (options: DailyOptions & Bearer) => {
      const { tenant, user, role } = options;
      const client = await connect(options.data);
      const issued = await client.createToken({ tenant, user, role });
      print(options, issued, safeLine(issued.token));
    });
}
