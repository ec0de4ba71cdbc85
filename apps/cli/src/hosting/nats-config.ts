import type { Command } from 'commander';

/** Each service's password derives from it, so a service could otherwise work it out by guessing. */
const SHORTEST_PASSWORD = 24;

export function addNatsConfig(program: Command): void {
  program
    .command('nats-config')
    .description("Print the users and permissions for your own NATS server, or the services' URLs")
    .option('--urls', "print each service's HANDBRAIN_NATS_URL, as lines of an .env file")
    .addHelpText(
      'after',
      `
HANDBRAIN_NATS_URL has the operator's user and password, which you choose. The same password always gives the same
logins. Both outputs hold secrets.

Example:
  export HANDBRAIN_NATS_URL=nats://handbrain:$(openssl rand -hex 24)@nats:4222
  handbrain nats-config > nats.conf
  handbrain nats-config --urls >> .env`,
    )
    .action(async ({ urls }: { urls?: true }) => {
      const [{ serversIn }, { natsConfig, NATS_PINGS, NATS_SERVICES, urlFor }] = await Promise.all([
        import('#channels'),
        import('#contracts/nats'),
      ]);
      const url = process.env.HANDBRAIN_NATS_URL ?? '';
      const { user = '', pass: password = '' } = serversIn(url, 'HANDBRAIN_NATS_URL');
      if (!user || NATS_SERVICES.some((service) => service === user) || password.length < SHORTEST_PASSWORD) {
        throw new Error(
          `HANDBRAIN_NATS_URL: must have the operator's login, which is a user other than ${NATS_SERVICES.join(', ')} and a random password of at least ${SHORTEST_PASSWORD} characters`,
        );
      }
      const lines = NATS_SERVICES.map((service) => `${service.toUpperCase()}_NATS_URL=${urlFor(service, url)}\n`);
      process.stdout.write(urls ? lines.join('') : NATS_PINGS + natsConfig({ user, password }));
    });
}
