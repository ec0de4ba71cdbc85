import { fail, installAndBuild, run } from './checkout.js';

installAndBuild('.');

// Found once here, so that no test spends its time installing them.
const { findOldestNats, findServers } = await import('#servers');
const { nats, redis } = await findServers().catch((error) => fail(error.message));
const oldest = await findOldestNats().catch((error) => fail(error.message));
Object.assign(process.env, {
  HANDBRAIN_NATS_SERVER: nats,
  HANDBRAIN_OLDEST_NATS_SERVER: oldest,
  HANDBRAIN_REDIS_SERVER: redis,
});

run('npm', ['run', '--silent', 'jest', '--', ...process.argv.slice(2)]);
