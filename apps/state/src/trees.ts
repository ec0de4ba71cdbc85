import { Injectable } from '@nestjs/common';
import {
  chunks,
  inboxItems,
  isoTime,
  isTaskId,
  jsonBytes,
  maySee,
  must,
  noSuchTask,
  outputView,
  ownershipOf,
  payloadView,
} from '#contracts';
import {
  range,
  recordsOf,
  Refusal,
  rootOf,
  sessionField,
  spilledAt,
  spilledIn,
  taskView,
  treeField,
  viewedFields,
} from '#contracts';
import type { InboxItem, Load, Loaded, Package, Records, Snapshot, TaskLog, TaskRef } from '#contracts';
import { Store } from './store.js';

const LOAD_PAGE = 200;
const LOG_PAGE = 100;

@Injectable()
export class Trees {
  constructor(private readonly store: Store) {}

  /** For the runtime's cache. Of a session it needs only the head, not its events or history. */
  async load({ kind, id, cursor = '0' }: Load): Promise<Loaded> {
    const key = this.store.keyOf(kind, id);
    if (kind === 'session') {
      const names = [sessionField.session, sessionField.state];
      const values = await this.store.redis.hmget(key, ...names);
      return { fields: names.flatMap((name, i) => (values[i] ? [[name, values[i]] as [string, string]] : [])) };
    }
    const [next, flat] = await this.store.redis.hscan(key, cursor, 'COUNT', LOAD_PAGE);
    const fields = [...chunks(flat, () => 1, 2)] as [string, string][];
    return next === '0' ? { fields } : { fields, cursor: next };
  }

  async snapshot(ref: TaskRef): Promise<Snapshot | null> {
    return (await this.snapshotWith(ref, []))?.snapshot ?? null;
  }

  /** The fields named are read at the same moment. */
  async snapshotWith(
    { by, task_id }: TaskRef,
    fields: string[],
  ): Promise<{ snapshot: Snapshot; records: Records } | null> {
    const root = treeField.task(rootOf(task_id));
    const found = await this.find({ by, task_id }, [treeField.tally, ...viewedFields(task_id), ...fields]);
    if (!found) return null;
    const records = recordsOf(found);
    const { children, event } = must(records, treeField.task(task_id));
    const childFields = range(1, children).map((nth) => treeField.child(task_id, nth));
    const childIds = await this.store.fields('tree', rootOf(task_id), childFields);
    // The tree was removed between the two reads.
    if (childIds.length < children) return null;
    for (const [field, id] of childIds) found.set(field, id);
    const snapshot = {
      task: taskView(records, task_id),
      after: must(records, treeField.tree).after,
      event,
      needs_person: (records.get(treeField.tally)?.open_questions ?? 0) > 0 || must(records, root).halt !== undefined,
    };
    return { snapshot, records };
  }

  async isVisible(ref: TaskRef): Promise<boolean> {
    return (await this.find(ref, [])) !== undefined;
  }

  async inboxItems(ref: TaskRef): Promise<InboxItem[]> {
    const found = await this.find(ref, []);
    return found ? inboxItems(recordsOf(found), must(recordsOf(found), treeField.task(ref.task_id))) : [];
  }

  async package({ version, ...ref }: TaskRef & { version?: number }): Promise<Package> {
    const { task_id } = ref;
    const fields = [treeField.output(task_id), treeField.superseded(task_id, version ?? 0)];
    const records = await this.require(ref, fields);
    const output = fields
      .map((field) => records.get(field))
      .find((one) => one && one.version === (version ?? one.version));
    if (!output) {
      throw new Refusal('not_found', `Task ${task_id} has submitted no ${version ? `version ${version}` : 'result'}`);
    }
    const { link } = must(records, treeField.task(task_id));
    const parent =
      link && (await this.require({ ...ref, task_id: link.parent_id }, [])).get(treeField.task(link.parent_id));
    return {
      task_id,
      origin_agent: output.agent_id,
      target_agent: parent?.route?.agent_id ?? null,
      payload: { ...payloadView(output), spilled: output.spilled },
      context_ref: outputView(task_id, output).context_ref,
      timestamp: isoTime(output.at),
      version: output.version,
    };
  }

  async log({ after, ...ref }: TaskRef & { after: number }): Promise<TaskLog> {
    const { task_id } = ref;
    const fields = range(after + 1, after + LOG_PAGE).map((position) => treeField.entry(task_id, position));
    const records = await this.require(ref, [treeField.spec(task_id), ...fields]);
    const entries = fields.flatMap((field) => records.get(field) ?? []);
    const items = chunks(entries, jsonBytes, 1 << 20).next().value ?? [];
    const more = after + items.length < must(records, treeField.task(task_id)).journal.length;
    const terms = must(records, treeField.spec(task_id));
    return {
      input: terms.input ?? null,
      ...spilledAt(spilledIn(terms, 'input')),
      items,
      next_cursor: more ? String(after + items.length) : null,
    };
  }

  /** As `find`, but it refuses a task that is missing or hidden. */
  async require(ref: TaskRef, fields: string[]): Promise<Records> {
    const found = await this.find(ref, fields);
    if (!found) throw noSuchTask(ref.task_id);
    return recordsOf(found);
  }

  /** The records of the task, its root and its tree, and the fields named. */
  private async find({ by, task_id }: TaskRef, fields: string[]): Promise<Map<string, unknown> | undefined> {
    if (!isTaskId(task_id)) return undefined;
    const task = treeField.task(task_id);
    const names = new Set([treeField.tree, treeField.task(rootOf(task_id)), task, ...fields]);
    const found = new Map(await this.store.fields('tree', rootOf(task_id), [...names]));
    return found.has(task) && maySee(by, ownershipOf(recordsOf(found), task_id)) ? found : undefined;
  }
}
