import { encodeWrite, index, indexEntries, must, sortable, treeField, type Records, type Write } from '#contracts';
import type { Decision, TaskChange } from '#core';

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

/** What the audit and team memory are to learn. */
export function noteWrites(tree: Records, { observations, filings }: Decision): string {
  const writes: Write[] = filings.map((filing) => ['add', index.memory, JSON.stringify(filing)]);
  for (const { counts, refusals } of observations) {
    const { tenant } = must(tree, treeField.tree);
    if (counts.length > 0) writes.push(['count', tenant, ...counts.flat().map(String)]);
    for (const refusal of refusals) {
      const note = `${sortable(Date.parse(refusal.timestamp))} ${JSON.stringify(refusal)}`;
      writes.push(['note', index.refusals(tenant, refusal.agent_id), note]);
    }
  }
  return writes.map(encodeWrite).join('');
}
