import { chunks, encodeWrite, indexEntries } from '#contracts';
import type { TaskChange } from '#core';

/** Lua passes only so many arguments to one command. */
const FIELDS_PER_WRITE = 500;

export function recordWrites(kind: 'session' | 'tree', id: string, records: ReadonlyMap<string, unknown>): string {
  let text = '';
  for (const chunk of chunks(records, () => 1, FIELDS_PER_WRITE)) {
    text += encodeWrite([kind, id, ...chunk.flatMap(([field, record]) => [field, JSON.stringify(record)])]);
  }
  return text;
}

export function indexWrites(tenant: string, tasks: TaskChange[]): string {
  let text = '';
  for (const { before, after } of tasks) {
    const [was, is] = [before && indexEntries(tenant, before), indexEntries(tenant, after)];
    for (const [index, member] of was ?? [])
      if (is.get(index) !== member) text += encodeWrite(['remove', index, member]);
    for (const [index, member] of is) if (was?.get(index) !== member) text += encodeWrite(['add', index, member]);
  }
  return text;
}
