import { createHash } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Route } from './cache.js';
import { run } from './run.js';

const VERSION = 'v2.15.1';
const RELEASES = 'https://github.com/nats-io/nats-server/releases/download';

/** The release's archive for this machine, less its extension. It holds a folder of the same name. */
const buildOf = (version: string): string =>
  `nats-server-${version}-${process.platform}-${process.arch.replace('x64', 'amd64')}`;

export const BUILD = buildOf(VERSION);

export function natsReleaseRoute({
  version = VERSION,
  release = `${RELEASES}/${version}`,
}: { version?: string; release?: string } = {}): Route {
  const build = buildOf(version);
  const fetch: Route['fetch'] = async (folder) => {
    const name = `${build}.tar.gz`;
    const sums = await download(`${release}/SHA256SUMS`);
    const archive = await download(`${release}/${name}`);
    const sum = createHash('sha256').update(archive).digest('hex');
    if (!sums.includes(`${sum}  ${name}`)) throw new Error(`${name} does not match its published checksum`);

    await writeFile(join(folder, name), archive);
    await run('tar', ['-xzf', name], folder);
    await rm(join(folder, name));
    return { program: join(folder, build, 'nats-server') };
  };
  return { source: "its makers' release", fetch };
}

async function download(url: string): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(600_000) }).catch((error: unknown) => {
    throw new Error(`${url} cannot be reached`, { cause: error });
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}
