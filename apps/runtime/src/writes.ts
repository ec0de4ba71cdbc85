import {
  auditIndex,
  encodeWrite,
  index,
  indexEntries,
  must,
  packAct,
  sessionField,
  sessionKeyOf,
  sortable,
  treeField,
} from '#contracts';
import type { Records, Write } from '#contracts';
import type { Decision, Removal, TaskChange } from '#core';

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

/** What the audit, the audit trail and team memory are to learn. */
export function noteWrites(tree: Records, { observations, filings, acts }: Decision): string {
  const writes: Write[] = filings.map((filing) => ['add', index.memory, JSON.stringify(filing)]);
  for (const { tenant, act } of acts) writes.push(['add', auditIndex(tenant), packAct(act)]);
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

export function removalWrites(tree: Records, rootId: string, { tasks, events, last_event }: Removal): string {
  const { tenant, number } = must(tree, treeField.tree);
  const key = sessionKeyOf(rootId);
  const writes: Write[] = [
    ['drop-tree', rootId, tenant],
    last_event === undefined ? ['drop-field', key, sessionField.root(number)] : ['drop-session', key],
  ];
  for (const span of events) writes.push(['drop-events', key, ...span]);
  for (const task of tasks) for (const entry of indexEntries(tree, task)) writes.push(['remove', ...entry]);
  return writes.map(encodeWrite).join('');
}

export const floorWrites = (before: number, after: number): string =>
  encodeWrite(['remove', index.floor, sortable(before)]) + encodeWrite(['add', index.floor, sortable(after)]);
