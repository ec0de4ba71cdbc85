import { readFile, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { isScalar, isSeq, parseDocument } from 'yaml';
import { MAX_FILE_BYTES } from '#contracts';
import type { Agent } from '#sdk';
import type { Adapter, Deferred } from './adapter.js';
import { inspect } from './declaration.js';

/** Each is loaded when a file needs it, as its libraries take long to load. */
const ADAPTERS: Record<string, () => Promise<{ adapter: Adapter }>> = {
  a2a: () => import('./a2a/a2a.js'),
  command: () => import('./command/command.js'),
  model: () => import('./model/model.js'),
  http: () => import('./http/http.js'),
};

export async function loadAdapterFile(path: string): Promise<Agent | Deferred> {
  if ((await stat(path)).size > MAX_FILE_BYTES)
    throw new Error(`it is larger than the limit of ${MAX_FILE_BYTES} bytes`);
  const written = parseYaml(await readFile(path, 'utf8'));
  const adapter = await adapterFor(Object(written) as Record<string, unknown>);
  const { faults, unknown } = inspect(adapter.fields, written);
  const causes = [...unknown.map((field) => `${field}: is not a known field`), ...faults];
  if (causes.length > 0) throw new Error(causes.join('; '));
  return adapter.agentOf(adapter.fields.parse(written), dirname(path));
}

/** Beside another kind, `model` only names the model that the agent calls. */
async function adapterFor(written: Record<string, unknown>): Promise<Adapter> {
  const named = Object.entries(ADAPTERS).filter(([key]) => key in written);
  const [first, second] = named.length > 1 ? named.filter(([key]) => key !== 'model') : named;
  if (first && !second) return (await first[1]()).adapter;
  const keys = (second ? named.map(([key]) => key) : Object.keys(written)).join(', ') || 'no keys';
  throw new Error(`it must have exactly one of ${Object.keys(ADAPTERS).join(', ')}, and has ${keys}`);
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
