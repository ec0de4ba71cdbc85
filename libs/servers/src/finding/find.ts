import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import which from 'which';
import { aptRoutes } from './apt.js';
import { install, type Route } from './cache.js';
import { homebrewRoutes } from './homebrew.js';
import { natsReleaseRoute } from './nats-release.js';
import { faultOf, NATS, OLDEST_NATS, REDIS, versionOf, type Requirement } from './requirement.js';

/** Paths of programs that run as they are. */
export interface Programs {
  nats: string;
  redis: string;
}

type Environment = Record<string, string | undefined>;
type Say = (line: string) => void;

const toStderr: Say = (line) => process.stderr.write(`${line}\n`);

/** Looks in the settings, on PATH and in the per-user cache, and otherwise installs into that cache. */
export async function findServers(env: Environment = process.env, say: Say = toStderr): Promise<Programs> {
  const natsRoutes = async (): Promise<Route[]> => [
    ...(await homebrewRoutes('nats-server', NATS.name)),
    // Debian 12's own is too old. Later ones need nothing but the C library, so they run on it.
    ...(await aptRoutes([NATS.name], ['testing', 'trixie'])),
    natsReleaseRoute(),
  ];
  const redisRoutes = async (): Promise<Route[]> => [
    ...(await homebrewRoutes('redis', REDIS.name)),
    ...(await aptRoutes([REDIS.name, 'redis-tools'])),
  ];
  const [nats, redis] = await Promise.allSettled([
    findServer(NATS, natsRoutes, env, say),
    findServer(REDIS, redisRoutes, env, say),
  ]);
  if (nats.status === 'fulfilled' && redis.status === 'fulfilled') return { nats: nats.value, redis: redis.value };
  const failures = [nats, redis].filter((found) => found.status === 'rejected');
  throw new Error(failures.map(({ reason }) => (reason as Error).message).join(' '));
}

export function findOldestNats(): Promise<string> {
  const routes = async (): Promise<Route[]> => [
    ...(await aptRoutes([NATS.name], ['trixie'])),
    natsReleaseRoute({ version: 'v2.10.27' }),
  ];
  return findServer(OLDEST_NATS, routes, process.env, toStderr);
}

/** What `findServers` would take without installing anything. It rejects if a setting names a program that will not do. */
export async function locateServer(
  kind: keyof Programs,
  env: Environment,
): Promise<Requirement & { program?: string; version?: string }> {
  const requirement = { nats: NATS, redis: REDIS }[kind];
  const program = await locate(requirement, env, () => undefined);
  return { ...requirement, program, version: program && (await versionOf(program, requirement)) };
}

const cachedAt = ({ name }: Requirement, env: Environment): string =>
  join(resolve(env.HANDBRAIN_CACHE || envPaths('handbrain', { suffix: '' }).cache), name);

export async function findServer(
  requirement: Requirement,
  routes: () => Promise<Route[]>,
  env: Environment,
  say: Say,
): Promise<string> {
  const found = await locate(requirement, env, say);
  if (!found) await install(requirement, await routes(), cachedAt(requirement, env), say);
  return found ?? cachedAt(requirement, env);
}

async function locate(requirement: Requirement, env: Environment, say: Say): Promise<string | undefined> {
  const { name, alternatives, setting } = requirement;
  const search = { path: env.PATH || '/usr/bin:/bin', nothrow: true } as const;

  const chosen = env[setting];
  if (chosen) {
    const program = resolve((await which(chosen, search)) ?? chosen);
    const fault = await faultOf(program, requirement);
    if (fault) throw new Error(`${setting} names ${chosen}, but ${fault}.`);
    return program;
  }

  for (const command of [name, ...alternatives]) {
    for (const program of new Set(await which(command, { ...search, all: true }))) {
      const fault = await faultOf(program, requirement);
      if (!fault) return resolve(program);
      say(`Passing over ${program}: ${fault}.`);
    }
  }

  const cached = cachedAt(requirement, env);
  return (await faultOf(cached, requirement)) ? undefined : cached;
}
