import { fail, installAndBuild, run } from './checkout.js';

installAndBuild('.');

// Found once here, so that no test spends its time installing them.
const { findServers } = await import('#servers');
const { nats, redis } = await findServers().catch((error) => fail(error.message));
Object.assign(process.env, { HANDBRAIN_NATS_SERVER: nats, HANDBRAIN_REDIS_SERVER: redis });

run('npm', ['run', '--silent', 'jest', '--', ...process.argv.slice(2)]);
