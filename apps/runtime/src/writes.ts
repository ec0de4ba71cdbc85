import { encodeWrite, indexEntries, type Records, type Write } from '#contracts';
import type { TaskChange } from '#core';

/** Lua passes only so many arguments to one command. */
const MAX_WORDS = 1000;

export function recordWrites(kind: 'session' | 'tree', id: string, records: ReadonlyMap<string, unknown>): string {
  let text = '';
  let write: Write = [kind, id];
  for (const [field, record] of records) {
    if (write.length > MAX_WORDS) {
      text += encodeWrite(write);
      write = [kind, id];
    }
    write.push(field, JSON.stringify(record));
  }
  return records.size > 0 ? text + encodeWrite(write) : '';
}

export function indexWrites(tree: Records, tasks: TaskChange[]): string {
  let text = '';
  for (const { before, after } of tasks) {
    const [was, is] = [before && indexEntries(tree, before), indexEntries(tree, after)];
    for (const [index, member] of was ?? [])
      if (is.get(index) !== member) text += encodeWrite(['remove', index, member]);
    for (const [index, member] of is) if (was?.get(index) !== member) text += encodeWrite(['add', index, member]);
  }
  return text;
}
