import { existsSync } from 'node:fs';
import { dirname, extname, resolve } from 'node:path';
import type { Agent } from '#sdk';
import { loadAdapterFile } from './adapter-file.js';
import { loadModule } from './module.js';
import { withToolsIn } from './tools/fields.js';

/** Reads an agent module or an adapter file. An error names the file, and the field if one is at fault. */
export async function loadAgents(file: string): Promise<Agent[]> {
  try {
    const path = resolve(file);
    const placed = (agent: Agent): Agent => withToolsIn(dirname(path), agent);
    if (!existsSync(path)) throw new Error('there is no such file');
    if (['.js', '.mjs', '.ts'].includes(extname(path))) return (await loadModule(path)).map(placed);
    if (['.yaml', '.yml', '.json'].includes(extname(path))) return [placed(await loadAdapterFile(path))];
    throw new Error('expected an agent module (.js, .mjs, .ts) or an adapter file (.yaml, .yml, .json)');
  } catch (error) {
    throw new Error(`${file}: ${error instanceof Error ? error.message : String(error)}`, { cause: error });
  }
}
