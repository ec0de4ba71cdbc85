import { execFileSync } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { open, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Cluster, Redis } from 'ioredis';
import { indexEntries, recordsOf, sessionKeyOf, unpackRecord, type SessionRecord, type TaskRecord } from '#contracts';
import { CHECKOUT, type Launched, type Project } from './up.js';

export type Environment = Record<string, string | undefined>;

export const FIXTURE = join(CHECKOUT, 'test/fixtures/format-1');

/** Without its last line. */
export async function fixtureText(): Promise<string> {
  return (await readFile(join(FIXTURE, 'mesh.jsonl'), 'utf8')).replace(/\["END".*\n$/, '');
}

export const sealed = (text: string): string => `${text}["END","${createHash('sha256').update(text).digest('hex')}"]\n`;

/** Gives the path of a backup with these lines. */
export async function backupOf(project: Project, text: string): Promise<string> {
  const file = join(project.dir, `${randomUUID()}.gz`);
  await writeFile(file, gzipSync(sealed(text)));
  return file;
}

/** No setting of a developer's own mesh reaches it. */
export const launch = (project: Project, args: string[], env?: Environment, command?: string[]): Launched =>
  project.launch(args, { HANDBRAIN_REDIS_URL: undefined, HANDBRAIN_ARTIFACTS: undefined, ...env }, command);

export async function succeeds(command: Launched): Promise<Launched> {
  if ((await command.exited) !== 0) throw new Error(`It failed: ${command.stderr}`);
  return command;
}

/** Gives what it said. */
export async function fails(command: Launched): Promise<string> {
  if ((await command.exited) !== 1) throw new Error(`It did not fail: ${command.stdout}${command.stderr}`);
  return command.stderr;
}

/** A backup into a pipe. It stands still wherever the test stops reading. */
export async function slowBackup(project: Project, env?: Environment) {
  const pipe = join(project.dir, randomUUID());
  execFileSync('mkfifo', [pipe]);
  const command = launch(project, ['backup', pipe], env);
  const handle = await open(pipe);
  const pieces: Buffer[] = [];
  /** Reads so many more bytes, or to the end. */
  async function read(bytes: number): Promise<void> {
    for (let left = bytes; left > 0;) {
      const { buffer, bytesRead } = await handle.read();
      if (bytesRead === 0) return;
      pieces.push(buffer.subarray(0, bytesRead));
      left -= bytesRead;
    }
  }
  /** Gives the path of a file with all that came. */
  async function finish(): Promise<string> {
    await read(Infinity);
    await Promise.all([handle.close(), writeFile(`${pipe}.gz`, Buffer.concat(pieces))]);
    return `${pipe}.gz`;
  }
  return { command, read, finish };
}

/** A hash's fields, a sorted set's scores, or else a list. */
type Contents = Record<string, Record<string, string> | string[]>;

export async function contentsOf(redis: Redis | Cluster, pattern = 'handbrain:*'): Promise<Contents> {
  const nodes = 'nodes' in redis ? redis.nodes('master') : [redis];
  const keys = (await Promise.all(nodes.map((node) => node.keys(pattern)))).flat();
  const read = async (key: string) => {
    const type = await redis.type(key);
    if (type === 'hash') return redis.hgetall(key);
    if (type === 'set') return (await redis.smembers(key)).sort();
    if (type === 'list') return redis.lrange(key, 0, -1);
    if (type !== 'zset') return [String(await redis.get(key))];
    const flat = (await redis.zrange(key, '0', '-1', 'WITHSCORES')).flat();
    return Object.fromEntries(flat.flatMap((word, nth) => (nth % 2 ? [] : [[word, String(flat[nth + 1])]])));
  };
  return Object.fromEntries(await Promise.all(keys.map(async (key) => [key, await read(key)] as const)));
}

/** Where trees, their sessions and the indexes of tasks tell different stories. */
export function disagreementsIn(contents: Contents): string[] {
  const [found, expected, faults] = [new Set<string>(), new Set<string>(), [] as string[]];
  for (const [key, value] of Object.entries(contents)) {
    const [, prefix, kind, id = ''] = /^(handbrain:\{\d+\}:)(tree|index|session):(.*)/.exec(key) ?? [];
    if (kind === 'index' && !/^(audit|artifacts|memory|floor|refusals)/.test(id))
      for (const member of Object.keys(value)) found.add(`${key} ${member}`);
    if (kind !== 'tree' && kind !== 'session') continue;
    const records = new Map(Object.entries(value).map(([field, json]) => [field, unpackRecord(field, json)]));
    if (kind === 'session') {
      for (const [field, root] of records)
        if (field.startsWith('root:') && !contents[`${prefix}tree:${String(root)}`]) faults.push(`${key} ${field}`);
      continue;
    }
    const { session = '{}' } = (contents[`${prefix}session:${sessionKeyOf(id)}`] ?? {}) as Record<string, string>;
    const { seq = 0 } = unpackRecord('session', session) as Partial<SessionRecord>;
    if ((records.get('span') as [number, number])[1] > seq) faults.push(`${key} is ahead of its session`);
    for (const [field, task] of records) {
      if (!/^task(-\d+)?$/.test(field)) continue;
      for (const [name, member] of indexEntries(recordsOf(records), task as TaskRecord))
        expected.add(`${prefix}index:${name} ${member}`);
    }
  }
  for (const entry of found) if (!expected.delete(entry)) faults.push(`Stale: ${entry}`);
  return [...faults, ...[...expected].map((entry) => `Missing: ${entry}`)];
}
