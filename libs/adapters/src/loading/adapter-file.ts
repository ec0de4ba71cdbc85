import { isUtf8 } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import { MAX_FAULTS, MAX_FILE_BYTES, quoted, type Path } from '#contracts';
import { parseDocuments, type Source } from '#contracts/yaml';
import type { Agent } from '#sdk';
import type { Adapter, Deferred } from '../adapter.js';

/** Each is loaded when a file needs it, as its libraries take long to load. */
const ADAPTERS: Record<string, () => Promise<{ adapter: Adapter }>> = {
  a2a: () => import('../a2a/a2a.js'),
  command: () => import('../command/command.js'),
  http: () => import('../http/http.js'),
  model: () => import('../model/model.js'),
};

/** The keys whose values are text, though YAML may take them for numbers. */
const TEXT =
  /^(agent_id|version|capabilities\.(name|skill|description)|model\.name|(tools\..+\.)?command|(a2a|http|model|tools\..+)\.headers\..+)$/;

export async function loadAdapterFile(path: string): Promise<Agent | Deferred> {
  const { content, lineOf, doubts } = await readSource(path);
  const adapter = await adapterFor(Object(content) as Record<string, unknown>);
  const { data, error } = adapter.fields.safeParse(content, { error: plainWords });
  const faults = (error?.issues ?? []).flatMap((issue) => {
    const at = (path: Path, message: string): Source['doubts'][number] => ({
      line: lineOf(path),
      message: `${z.core.toDotPath(path)}: ${message}`,
    });
    const path = issue.path as Path;
    if (issue.code !== 'unrecognized_keys') return at(path, issue.message);
    return issue.keys.map((key) => at([...path, key], 'is not a known field'));
  });
  const causes = [...doubts, ...faults].slice(0, MAX_FAULTS).map(({ line, message }) => `line ${line}: ${message}`);
  if (causes.length > 0) throw new Error(causes.join('; '));
  return adapter.agentOf(data, dirname(path));
}

/** JSON is YAML too. */
async function readSource(path: string): Promise<Source> {
  if ((await stat(path)).size > MAX_FILE_BYTES)
    throw new Error(`it is larger than the limit of ${MAX_FILE_BYTES} bytes`);
  const bytes = await readFile(path);
  if (!isUtf8(bytes)) throw new Error('it is not UTF-8. Save it in that encoding');
  const [source, second] = parseDocuments(new TextDecoder().decode(bytes), '', (keys) => TEXT.test(keys.join('.')));
  if (!source) throw new Error('it is empty');
  if (second) throw new Error(`line ${second.lineOf([])}: a second document needs a file of its own`);
  return source;
}

function plainWords({ code, input }: z.core.$ZodRawIssue): string | undefined {
  if (input === undefined) return 'is missing';
  if (input === null) return 'is empty: give it a value, or leave the key out';
  if (code === 'invalid_key') return 'is not a name that it can have';
  return undefined;
}

/** Beside another kind, `model` only names the model that the agent calls. */
async function adapterFor(written: Record<string, unknown>): Promise<Adapter> {
  const named = Object.entries(ADAPTERS).filter(([key]) => key in written);
  const [first, second] = named.length > 1 ? named.filter(([key]) => key !== 'model') : named;
  if (first && !second) return (await first[1]()).adapter;
  const keys = second ? named.map(([key]) => key) : Object.keys(written).slice(0, MAX_FAULTS);
  const has = keys.map(quoted).join(', ') || 'no keys';
  throw new Error(`it must have exactly one of ${Object.keys(ADAPTERS).join(', ')}, and has ${has}`);
}
