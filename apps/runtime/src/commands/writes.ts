import {
  auditIndex,
  index,
  indexEntries,
  indexWrites,
  must,
  packAct,
  packRecord,
  sessionField,
  sessionKeyOf,
  sortable,
  treeField,
} from '#contracts';
import type { Records, Write } from '#contracts';
import type { Decision, Removal } from '#core';

/** All that a decision stores, and how much of it goes into the tree. `tree` already has its changes. */
export function writesOf(rootId: string, tree: Records, decision: Decision): { writes: Write[]; bytes: number } {
  const writes: Write[] = [];
  const key = sessionKeyOf(rootId);
  let bytes = 0;
  for (const [field, record] of decision.tree) {
    const json = packRecord(field, record);
    bytes += json.length;
    writes.push(['tree', rootId, field, json]);
  }
  for (const [field, record] of decision.session) writes.push(['session', key, field, packRecord(field, record)]);
  for (const { before, after } of decision.tasks)
    for (const write of indexWrites(tree, before, after)) writes.push(write);
  addNotes(writes, tree, decision);
  if (decision.removal) addRemoval(writes, tree, rootId, decision.removal);
  return { writes, bytes };
}

/** What the audit, the audit trail and team memory are to learn. */
function addNotes(writes: Write[], tree: Records, { observations, filings, acts }: Decision): void {
  for (const filing of filings) writes.push(['add', index.memory, JSON.stringify(filing)]);
  for (const { tenant, act } of acts) writes.push(['add', auditIndex(tenant), packAct(act)]);
  for (const { counts, refusals } of observations) {
    const { tenant } = must(tree, treeField.tree);
    for (const [field, by] of counts) writes.push(['count', tenant, field, by]);
    for (const refusal of refusals) {
      const note = `${sortable(Date.parse(refusal.timestamp))} ${JSON.stringify(refusal)}`;
      writes.push(['note', index.refusals(tenant, refusal.agent_id), note]);
    }
  }
}

function addRemoval(writes: Write[], tree: Records, rootId: string, { tasks, events, last_event }: Removal): void {
  const { tenant, number } = must(tree, treeField.tree);
  const key = sessionKeyOf(rootId);
  writes.push(
    ['drop-tree', rootId, tenant],
    last_event === undefined ? ['drop-field', key, sessionField.root(number)] : ['drop-session', key],
  );
  for (const span of events) writes.push(['drop-events', key, ...span]);
  for (const task of tasks) for (const entry of indexEntries(tree, task)) writes.push(['remove', ...entry]);
}

export const floorWrites = (before: number, after: number): Write[] => [
  ['remove', index.floor, sortable(before)],
  ['add', index.floor, sortable(after)],
];
