import { hash } from 'node:crypto';
import { Artifacts } from '#artifacts';
import { ADMIN, dueOf, recordsOf, Refusal, rootOf, sessionKeyOf } from '#contracts';
import type { ChunkPlace, EventRecord, Records, TaskRecord } from '#contracts';
import type { Decision, Facts } from '#core';

/** A value as it comes back from storage or the wire. */
export const copyOf = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;

/** What the state service keeps, in memory. */
export class Store {
  /** In the order of their creation. */
  readonly tasks = new Map<string, TaskRecord>();
  readonly events: EventRecord[] = [];
  private readonly timers = new Map<string, number>();
  /** Of sessions by their keys, and of trees by their roots' ids. */
  private readonly records = new Map<string, Map<string, unknown>>();
  private readonly chunks = new Map<string, string>();
  readonly artifacts = new Artifacts((_, request) => Promise.resolve().then(() => this.chunk(request)), ADMIN.tenant);

  tree(taskId: string): Records {
    return recordsOf(this.recordsAt(rootOf(taskId)));
  }

  facts(taskId: string): Facts {
    return { session: recordsOf(this.recordsAt(sessionKeyOf(taskId))), tree: this.tree(taskId) };
  }

  commit(taskId: string, { session, tree, tasks, events }: Decision): void {
    this.write(sessionKeyOf(taskId), session);
    this.write(rootOf(taskId), tree);
    for (const event of events) this.events.push(event);
    for (const { after } of tasks) {
      this.tasks.set(after.task_id, after);
      if (dueOf(after) < Infinity) this.timers.set(after.task_id, dueOf(after));
      else this.timers.delete(after.task_id);
    }
  }

  nextTimer(): { task_id: string; due: number } {
    let next = { task_id: '', due: Infinity };
    for (const [task_id, due] of this.timers) if (due < next.due) next = { task_id, due };
    return next;
  }

  private write(id: string, changed: ReadonlyMap<string, unknown>): void {
    for (const [field, record] of changed) this.recordsAt(id).set(field, copyOf(record));
  }

  private recordsAt(id: string): Map<string, unknown> {
    const records = this.records.get(id) ?? new Map<string, unknown>();
    this.records.set(id, records);
    return records;
  }

  private chunk(request: ChunkPlace & ({ bytes: string } | { address: string })): string {
    const address = 'bytes' in request ? hash('sha256', Buffer.from(request.bytes, 'base64')) : request.address;
    const key = `${request.owner}/${request.kind}/${address}`;
    if ('bytes' in request) this.chunks.set(key, request.bytes);
    const bytes = this.chunks.get(key);
    if (bytes === undefined) throw new Refusal('artifact_missing', 'it is not in the store');
    return 'bytes' in request ? address : bytes;
  }
}
