import { readFile, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { isScalar, isSeq, parseDocument } from 'yaml';
import { MAX_FILE_BYTES } from '#contracts';
import type { Agent, Capability } from '#sdk';
import { commandFields, commandHandler } from './command/command.js';
import { agentFields, capabilityFields, capabilityList, inspect } from './declaration.js';

const adapterFile = agentFields.extend({ capabilities: capabilityList(capabilityFields), ...commandFields.shape });

export async function loadAdapterFile(path: string): Promise<Agent> {
  if ((await stat(path)).size > MAX_FILE_BYTES)
    throw new Error(`it is larger than the limit of ${MAX_FILE_BYTES} bytes`);
  const written = parseYaml(await readFile(path, 'utf8'));
  const { faults, unknown } = inspect(adapterFile, written);
  const causes = [...unknown.map((field) => `${field}: is not a known field`), ...faults];
  if (causes.length > 0) throw new Error(causes.join('; '));
  const { capabilities, command, stdin, env, ...agent } = adapterFile.parse(written);
  const run = commandHandler({ command, stdin, env }, dirname(path));
  return { ...agent, capabilities: capabilities.map((capability) => ({ ...capability, run }) as Capability) };
}

/** JSON is YAML too. The version and the arguments are text as written: `1.10` is not `1.1`. */
function parseYaml(text: string): unknown {
  const document = parseDocument(text);
  if (document.errors[0]) throw document.errors[0];
  const command = document.get('command');
  for (const node of [document.get('version', true), ...(isSeq(command) ? command.items : [])]) {
    if (isScalar(node)) node.value = node.source;
  }
  return document.toJS();
}
