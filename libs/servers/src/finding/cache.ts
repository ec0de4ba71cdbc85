import { rmSync } from 'node:fs';
import { mkdir, mkdtemp, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { faultOf, type Requirement } from './requirement.js';

export interface Fetched {
  program: string;
  /** Folders of shared libraries that the system lacks. */
  libraries?: string[];
}

/** One way to get a server. */
export interface Route {
  source: string;
  /** Is given an empty folder, which stays if the program turns out to be good. */
  fetch: (folder: string) => Promise<Fetched>;
}

/** Tries each route until one gives a program that runs, and leaves a launcher for it at `cached`. */
export async function install(
  requirement: Requirement,
  routes: Route[],
  cached: string,
  say: (line: string) => void,
): Promise<void> {
  const { name, least, advice, setting } = requirement;
  for (const route of routes) {
    say(`Installing ${name} from ${route.source} into ${dirname(cached)}`);
    try {
      await installBy(route, requirement, cached);
      return;
    } catch (error) {
      say(`Could not use ${name} from ${route.source}: ${(error as Error).message}`);
    }
  }
  throw new Error(
    `${name} ${least} or later is needed, and could not be installed. Install it (${advice}), ` +
      `then put it on PATH or name it in ${setting}.`,
  );
}

/** Every attempt has its own folder and ends in one rename, so installers need no lock. */
async function installBy(route: Route, requirement: Requirement, cached: string): Promise<void> {
  await mkdir(dirname(cached), { recursive: true });
  const folder = await mkdtemp(`${cached}-`);
  const discard = (): void => rmSync(folder, { recursive: true, force: true });
  process.once('exit', discard);
  try {
    const launcher = join(folder, 'launcher');
    await writeFile(launcher, launcherFor(await route.fetch(folder)), { mode: 0o755 });
    const fault = await faultOf(launcher, requirement);
    if (fault) throw new Error(fault);
    const stillNeeded = await faultOf(cached, requirement);
    if (stillNeeded) await rename(launcher, cached);
    else discard();
  } catch (error) {
    discard();
    throw error;
  } finally {
    process.off('exit', discard);
  }
}

function launcherFor({ program, libraries = [] }: Fetched): string {
  const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;
  const exports = libraries.length > 0 ? `export LD_LIBRARY_PATH=${quote(libraries.join(':'))}\n` : '';
  return `#!/bin/sh\n${exports}exec ${quote(program)} "$@"\n`;
}
