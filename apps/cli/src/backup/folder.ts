import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { endOrphans, findServers, startRedis } from '#servers';
import type { Job } from '#state';
import { createFolder, readIdentity } from '../hosting/data-folder.js';
import { FolderInUse, lockFolder } from '../hosting/lock.js';

/** What a restore that was interrupted, and an `up` that then refused to start, may have left. The token may be put there. */
const OWN = ['.gitignore', 'up.lock', 'identity.json', 'redis', 'nats', 'artifacts', 'lost+found'];

type Work<T> = (job: Job) => Promise<T>;

/** As under `up`, no setting for another Redis applies, and the artifacts may lie elsewhere. */
function onRedis(url: string, data: string, job: Job): Job {
  const others = Object.entries(job.env).filter(([name]) => !name.startsWith('HANDBRAIN_REDIS_'));
  const artifacts = job.env.HANDBRAIN_ARTIFACTS || join(data, 'artifacts');
  return { ...job, env: { ...Object.fromEntries(others), HANDBRAIN_REDIS_URL: url, HANDBRAIN_ARTIFACTS: artifacts } };
}

/** Uses the Redis of the `up` that is running, or else starts it. */
export async function fromFolder<T>(data: string, job: Job, work: Work<T>): Promise<T> {
  if (!existsSync(join(data, 'redis')))
    throw new Error(`No mesh found in ${data}. Name its folder with --data, or set HANDBRAIN_REDIS_URL`);
  return alone(data, job, work).catch((error: unknown) => {
    if (!(error instanceof FolderInUse)) throw error;
    const { password, port } = readIdentity(data).redis;
    if (port === undefined) throw new Error(`${data} is being set up by another command. Try again when it is ready`);
    return work(onRedis(`redis://:${encodeURIComponent(password)}@127.0.0.1:${port}`, data, job));
  });
}

export async function intoFolder<T>(data: string, job: Job, work: Work<T>): Promise<T> {
  createFolder(data);
  if (readdirSync(data).some((name) => !OWN.includes(name)))
    throw new Error(`${data} is not empty. Restore into a new folder, with --data`);
  return alone(data, job, work);
}

async function alone<T>(data: string, job: Job, work: Work<T>): Promise<T> {
  const lock = lockFolder(data);
  try {
    const dir = join(data, 'redis');
    const { password, port: preferredPort } = readIdentity(data).redis;
    const [{ redis: program }] = await Promise.all([findServers(), endOrphans([dir])]);
    const server = await startRedis({ program, dir, password, preferredPort, detached: true, signal: job.signal });
    return await work(onRedis(server.url, data, job)).finally(() => server.stop());
  } finally {
    lock.close();
  }
}
