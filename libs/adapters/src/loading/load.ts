import { existsSync } from 'node:fs';
import { dirname, extname, resolve } from 'node:path';
import type { Agent } from '#sdk';
import { loadAdapterFile } from './adapter-file.js';
import type { Deferred } from '../adapter.js';
import { loadModule } from './module.js';
import { withToolsIn } from '../tools/fields.js';

/** Reads an agent module or an adapter file. An error names the file, and the field if one is at fault. */
export async function loadAgents(file: string): Promise<Agent[]> {
  return Promise.all((await readAgents(file)).map(async (one) => (typeof one === 'function' ? one() : one)));
}

/** Likewise, but it asks nothing outside. */
export async function readAgents(file: string): Promise<(Agent | Deferred)[]> {
  const path = resolve(file);
  const placed = (agent: Agent): Agent => withToolsIn(dirname(path), agent);
  const named = (error: unknown): never => {
    throw new Error(`${file}: ${error instanceof Error ? error.message : String(error)}`, { cause: error });
  };
  const agents = await read(path).catch(named);
  return agents.map((one) =>
    typeof one === 'function' ? (signal) => one(signal).then(placed).catch(named) : placed(one),
  );
}

async function read(path: string): Promise<(Agent | Deferred)[]> {
  if (!existsSync(path)) throw new Error('there is no such file');
  if (['.js', '.mjs', '.ts'].includes(extname(path))) return loadModule(path);
  if (['.yaml', '.yml', '.json'].includes(extname(path).toLowerCase())) return [await loadAdapterFile(path)];
  throw new Error('expected an agent module (.js, .mjs, .ts) or an adapter file (.yaml, .yml, .json)');
}
