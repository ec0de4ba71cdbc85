import type { Command } from 'commander';
import { fingerprintOf, IDENTITY_KINDS, ROLES, TOKEN_PREFIX } from '#contracts';
import type { Me, TokenInfo, TokenRequest } from '#contracts';
import { connect } from '../connection.js';
import { table } from '../terminal/table.js';
import { safeLine } from '../terminal/text.js';
import { positiveNumber } from '../commands/arguments.js';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { gather } from '../commands/listing.js';

interface IssueOptions extends DailyOptions, Partial<Pick<TokenRequest, 'tenant' | 'user' | 'role' | 'kind'>> {
  agent?: string[];
  expiresIn?: string;
}

const HEADINGS = ['ID', 'TENANT', 'USER', 'ROLE', 'KIND', 'EXPIRES', 'AGENTS'];

function tokensText(tokens: (TokenInfo | Me)[]): string {
  const rows = tokens.map(({ token_id, tenant, user, role, kind, expires_at, agents }) => [
    token_id ?? '-',
    tenant,
    user,
    role,
    kind,
    expires_at ?? 'never',
    agents?.join(', ') ?? '-',
  ]);
  return rows.length > 0 ? table([HEADINGS, ...rows]) : 'No tokens.';
}

const addAgents = (ids: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...ids.split(',').map((id) => id.trim()),
];

async function issue(options: IssueOptions, command: Command): Promise<void> {
  const { tenant, kind, agent: agents, user = agents?.[0], role = agents && 'worker' } = options;
  if (user === undefined) command.error("error: give '--user <name>', or '--agent <id>' for a worker");
  const client = await connect(options.data);
  const issued = await client.createToken({ tenant, user, role, kind, agents, expires_in: options.expiresIn });
  print(options, issued, safeLine(issued.token));
}

export function addToken(program: Command): void {
  const token = daily(program, 'token', {
    description: 'Issue a token for a person, a service or a worker, and list or revoke tokens',
    json: 'the token',
    notes: 'It is shown only now. Whoever gets it sets it as HANDBRAIN_TOKEN.',
    examples: [
      '--user alice --expires-in 90d',
      '--tenant acme --user root --role admin',
      '--agent editor --agent summarizer',
      'list',
    ],
  })
    .option('--user <name>', 'who it stands for')
    .option('--agent <id>', 'for a worker: an agent that it may serve (repeatable)', addAgents)
    .option('--role <role>', `${ROLES.join(', ')} (default: user, or worker with --agent)`)
    .option('--kind <kind>', `${IDENTITY_KINDS.join(', ')} (default: person, or agent for a worker)`)
    .option('--tenant <name>', 'only the operator may name another (default: your own)')
    .option('--expires-in <duration>', 'such as 90d (default: it lasts until it is revoked)')
    .action(issue);

  daily(token, 'list', {
    description: 'List the tokens in force, newest first',
    json: 'the list',
    examples: ['--tenant acme'],
  })
    .option('--tenant <name>', "only this tenant's")
    .option('--limit <n>', 'the most to list', positiveNumber, 50)
    .action(async (options: DailyOptions & { tenant?: string; limit: number }) => {
      const { tenant, limit } = options;
      const client = await connect(options.data);
      const page = await gather((query) => client.tokens({ tenant, ...query }), limit);
      print(options, page, tokensText(page.items));
      if (page.next_cursor && !options.json) console.error(`These are the newest ${limit}. For more, raise --limit.`);
    });

  daily(token, 'revoke', {
    description: 'Revoke a token, and end its open streams',
    json: 'what it stood for',
    examples: ['3f9a0c27d1b4e865'],
  })
    .argument('<id>', 'its id, as "handbrain token list" shows it, or the token itself')
    .action(async (id: string, options: DailyOptions) => {
      const client = await connect(options.data);
      const revoked = await client.revokeToken(id.startsWith(TOKEN_PREFIX) ? fingerprintOf(id).token_id : id);
      print(options, revoked, safeLine(`Revoked token ${revoked.token_id} of ${revoked.user}`));
    });

  daily(token, 'whoami', { description: 'Say who your token stands for', json: 'the identity', examples: [''] }).action(
    async (options: DailyOptions) => {
      const me = await (await connect(options.data)).me();
      print(options, me, tokensText([me]));
    },
  );
}
