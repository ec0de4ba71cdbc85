import { EMPTY_DIRECTORY, indexEntries, indexWrites, must, packRecord, range, recordsOf } from '#contracts';
import { rootOf, treeField, unpackRecord } from '#contracts';
import type { Command, Directory, DirectoryEntry, Records, TaskRecord } from '#contracts';
import { decide, type Decision, type Facts, type Gate, type World } from '../index.js';

export const PERSON = { tenant: 'default', user: 'admin', role: 'admin' as const };
export const SESSION = 'chat';

/** A value as it comes back from storage or the wire, frozen so that any change to it throws. */
export const stored = <T>(value: T): T =>
  JSON.parse(JSON.stringify(value), (_key, inner: unknown) => Object.freeze(inner)) as T;

const packed = (field: string, record: unknown): unknown => stored(unpackRecord(field, packRecord(field, record)));

/** The writes skip what they take to be unchanged, and must still lead to the entries that the task now has. */
function assertIndexed(tree: Records, { before, after }: Decision['tasks'][number]): void {
  const entries = before ? indexEntries(tree, before) : new Map<string, string>();
  for (const [kind, name, member = ''] of indexWrites(tree, before, after)) {
    if (kind === 'add') entries.set(name, String(member));
    else if (entries.get(name) === member) entries.delete(name);
  }
  const [written, wanted] = [entries, indexEntries(tree, after)].map((all) => [...all].sort().join('\n'));
  if (written !== wanted) throw new Error(`The indexes have\n${written}\nin place of\n${wanted}`);
}

export function agent(agent_id: string, rest: Partial<DirectoryEntry> = {}): DirectoryEntry {
  const served = { online: true, workers: ['w'], slots: 3, load: 0 };
  return {
    agent_id,
    version: '1',
    environment: 'default',
    capabilities: [{ name: 'work' }],
    since: 0,
    ...served,
    ...rest,
  };
}

export const directoryOf = (agents: DirectoryEntry[]): Directory => ({ ...EMPTY_DIRECTORY, agents });

/** One session and its trees, kept as the runtime and state keep them. */
export class Store {
  now = 1_000_000;
  directory = directoryOf([agent('a'), agent('b')]);
  gate: Gate = {
    hasOffered: () => true,
    turnsIn: () => 0,
    holdOn: () => ({ by: 'slots', slots: 3 }),
    assertRoom: () => undefined,
  };
  readonly session = new Map<string, unknown>();
  private readonly trees = new Map<string, Map<string, unknown>>();

  get world(): World {
    return {
      now: this.now,
      lease: 15_000,
      sign_off_after: 7 * 86_400_000,
      directory: () => this.directory,
      gate: this.gate,
    };
  }

  tree(taskId: string): Map<string, unknown> {
    const tree = this.trees.get(rootOf(taskId)) ?? new Map<string, unknown>();
    this.trees.set(rootOf(taskId), tree);
    return tree;
  }

  facts(taskId: string): Facts {
    return { session: recordsOf(this.session), tree: recordsOf(this.tree(taskId)) };
  }

  task(taskId: string): TaskRecord {
    return must(recordsOf(this.tree(taskId)), treeField.task(taskId));
  }

  tasks(): TaskRecord[] {
    return [...this.trees].flatMap(([rootId, tree]) => tasksIn(recordsOf(tree), rootId));
  }

  decide(command: Command): Decision {
    return decide(this.facts(command.task_id), command, this.world);
  }

  execute(command: Command): Decision {
    const decision = this.decide(command);
    for (const [field, record] of decision.session) this.session.set(field, packed(field, record));
    for (const [field, record] of decision.tree) this.tree(command.task_id).set(field, packed(field, record));
    for (const change of decision.tasks) assertIndexed(recordsOf(this.tree(command.task_id)), change);
    return decision;
  }
}

export function tasksIn(tree: Records, rootId: string): TaskRecord[] {
  if (!tree.get(treeField.tree)) return [];
  const children = range(1, tree.get(treeField.tally)?.children ?? 0).map((nth) => `${rootId}-${nth}`);
  return [rootId, ...children].map((id) => must(tree, treeField.task(id)));
}
