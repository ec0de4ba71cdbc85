import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** A server that the mesh needs. */
export interface Requirement {
  /** The program's name, on PATH and in the cache. */
  name: string;
  /** Programs that do as well. */
  alternatives: string[];
  setting: string;
  least: string;
  /** Finds the version in what `--version` prints. */
  banner: RegExp;
  /** What a person can do when nothing else worked. */
  advice: string;
}

export const NATS: Requirement = {
  name: 'nats-server',
  alternatives: [],
  setting: 'HANDBRAIN_NATS_SERVER',
  least: '2.10',
  banner: /^nats-server: v(\d+\.\d+\.\d+)/m,
  advice: '`brew install nats-server`, or a release from https://github.com/nats-io/nats-server/releases',
};

/** The oldest series that is supported, for the tests. */
export const OLDEST_NATS: Requirement = {
  ...NATS,
  name: 'nats-server-2.10',
  setting: 'HANDBRAIN_OLDEST_NATS_SERVER',
  banner: /^nats-server: v(2\.10\.\d+)/m,
  advice: 'a 2.10 release from https://github.com/nats-io/nats-server/releases',
};

export const REDIS: Requirement = {
  name: 'redis-server',
  alternatives: ['valkey-server'],
  setting: 'HANDBRAIN_REDIS_SERVER',
  least: '7.0',
  banner: /server v=(\d+\.\d+\.\d+)/i,
  advice: '`brew install redis`, `sudo apt-get install redis-server` or `sudo dnf install valkey`',
};

export async function versionOf(program: string, { banner }: Requirement): Promise<string | undefined> {
  const { stdout } = await promisify(execFile)(program, ['--version'], { timeout: 30_000 });
  return banner.exec(stdout)?.[1];
}

/** Runs the program, and says why it will not do, if so. */
export async function faultOf(program: string, requirement: Requirement): Promise<string | undefined> {
  const { name, least } = requirement;
  try {
    const version = await versionOf(program, requirement);
    if (version === undefined) return `it is not ${name}`;
    const tooOld = version.localeCompare(least, 'en', { numeric: true }) < 0;
    return tooOld ? `it is version ${version}, and ${least} or later is needed` : undefined;
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    return `it does not run (${(stderr || message).trim().replace(/\n.*/s, '')})`;
  }
}
