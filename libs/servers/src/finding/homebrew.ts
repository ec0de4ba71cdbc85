import { join } from 'node:path';
import which from 'which';
import type { Route } from './cache.js';
import { run } from './run.js';

let turn: Promise<unknown> = Promise.resolve();

/** Homebrew keeps the files and starts no service; the cache holds only the launcher. */
export async function homebrewRoutes(formula: string, program: string): Promise<Route[]> {
  const brew = await which('brew', { nothrow: true });
  if (!brew) return [];
  const fetch: Route['fetch'] = async () => {
    // Homebrew refuses a second installation while one holds its locks.
    const installing = turn.then(() => run(brew, ['install', formula]));
    turn = installing.catch(() => undefined);
    await installing;
    return { program: join(await run(brew, ['--prefix', formula]), 'bin', program) };
  };
  return [{ source: 'Homebrew', fetch }];
}
