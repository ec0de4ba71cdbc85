import { pathToFileURL } from 'node:url';
import { z } from 'zod';
import type { Agent } from '#sdk';
import { agentFields, capabilityFields, capabilityList, inspect } from '../fields/declaration.js';
import { toolsField } from '../tools/fields.js';

const code = z.custom((value) => typeof value === 'function', 'must be a function');
const agent = agentFields.extend({
  capabilities: capabilityList(
    capabilityFields.extend({ run: code, evaluate: code.optional(), cancel: code.optional() }),
  ),
});
const agents = z.array(agent).min(1, 'the default export is an empty array');

type Written = Omit<Agent, 'version'> & { version?: string | number };

export async function loadModule(path: string): Promise<Agent[]> {
  // jiti answers a missing `default` with the module itself, and a copy does not.
  const { default: exported } = { ...(await importModule(path)) };
  if (typeof exported !== 'object' || exported === null) {
    throw new Error('the default export must be an agent, or an array of agents');
  }
  return checkAgents(exported, path);
}

/** Takes one agent or an array of them. `source` is named in the warning about a field that means nothing. */
export function checkAgents(exported: object, source: string): Agent[] {
  const { faults, unknown } = inspect(Array.isArray(exported) ? agents : agent, exported);
  for (const field of unknown) process.emitWarning(`${source}: ${field} is not a known field, and has no effect`);
  if (faults.length > 0) throw new Error(faults.join('; '));
  // The capabilities stay the user's own objects, so `this` and the schemas' prototypes are intact.
  return ([exported].flat() as Written[]).map(({ agent_id, version, model, max_concurrency, tools, capabilities }) => ({
    agent_id,
    version: version?.toString(),
    model,
    max_concurrency,
    tools: toolsField.parse(tools),
    capabilities,
  }));
}

async function importModule(path: string): Promise<{ default?: unknown }> {
  if (path.endsWith('.ts')) return importWithSdk(path);
  try {
    return (await import(pathToFileURL(path).href)) as { default?: unknown };
  } catch (error) {
    // Node fails on this before it runs any of the module, so nothing runs twice.
    if (String(error).includes("Cannot find package 'handbrain'")) return importWithSdk(path);
    throw error;
  }
}

/** Compiles the module, and gives it this copy of `handbrain` wherever it lies. */
async function importWithSdk(path: string): Promise<{ default?: unknown }> {
  const [{ createJiti }, handbrain] = await Promise.all([import('jiti'), import('#sdk')]);
  // The file cache would lie in the temporary folder, where other users can write.
  return createJiti(import.meta.url, { virtualModules: { handbrain }, fsCache: false }).import(path);
}
