import { assertReadable, isSettled, isTaskId, noSuchTask, recordsOf, Refusal, rootOf } from '#contracts';
import { sessionField, sessionKeyOf, taskView, treeField } from '#contracts';
import type { Command, Load, Loaded, Task } from '#contracts';
import { decide, type Decision } from '#core';
import { batched, persist, type Mesh } from '#service';
import { Cache, type Cached } from './cache.js';
import type { Committer, Tenure } from './committer.js';
import type { DirectoryCopy } from './directory-copy.js';
import type { Outbox } from './outbox.js';
import { indexWrites, recordWrites } from './writes.js';

const SMALL_TREE = 64 * 1024;

const nothing = (): void => undefined;

/** What a runtime's partitions share. */
export interface Shared {
  mesh: Mesh;
  committer: Committer;
  directory: DirectoryCopy;
  outbox: Outbox;
  load: (load: Load) => Promise<Loaded>;
}

export function sharedLoad(mesh: Mesh): Shared['load'] {
  return batched((loads) => mesh.bus.state('load', loads));
}

/** A command's way through one partition: load, decide, commit, publish, answer. */
export class Engine {
  inFlight = 0;
  private readonly cache: Cache;

  constructor(
    private readonly shared: Shared,
    private readonly tenure: Tenure,
    private readonly onCommitted: (decision: Decision) => void,
  ) {
    this.cache = new Cache((load) => this.persist(() => shared.load(load)));
  }

  /** A session's commands are decided in the order of these calls. None waits for the commit of the one before. */
  async execute(command: Command): Promise<unknown> {
    if (!isTaskId(command.task_id)) throw noSuchTask(command.task_id);
    const session = this.cache.acquire('session', sessionKeyOf(command.task_id));
    const tree = this.cache.acquire('tree', rootOf(command.task_id), session);
    this.inFlight += 1;
    try {
      const deciding = this.decideInTurn(command, session, tree);
      session.decided = deciding.then(nothing, nothing);
      const { decision, published } = await deciding;
      await published;
      if (decision.reply instanceof Refusal) throw decision.reply;
      return decision.reply;
    } finally {
      this.inFlight -= 1;
      const root = recordsOf(tree.records).get(treeField.task(tree.id));
      // Stale work may still come for a settled tree, and a large one must not be loaded for each piece of it.
      const keep =
        root !== undefined && (!isSettled(root.state) || tree.bytes >= SMALL_TREE) && session.records.size > 0;
      this.cache.release(tree, keep);
      this.cache.release(session, keep);
    }
  }

  private async decideInTurn(
    command: Command,
    session: Cached,
    tree: Cached,
  ): Promise<{ decision: Decision; published: Promise<void> }> {
    const { mesh, directory } = this.shared;
    await session.decided;
    await session.loaded;
    await tree.loaded;
    await directory.current;
    const facts = { session: recordsOf(session.records), tree: recordsOf(tree.records) };
    const head = facts.tree.get(treeField.tree);
    if (head) assertReadable(head.format, `Task ${tree.id}`);

    // History lies outside the tree, so it is read for the rules, which then record it like a step.
    for (const call of 'calls' in command && head ? command.calls : []) {
      if (call.kind !== 'history') continue;
      const request = { key: session.id, limit: call.limit, before: head?.number };
      call.value = (await this.persist(() => mesh.bus.state('session', request)))?.history;
    }

    const decision = decide(facts, command, { now: Date.now(), lease: mesh.lease, directory: directory.of });
    const writes = recordWrites('tree', tree.id, decision.tree);
    tree.bytes += writes.length;
    for (const [field, record] of decision.tree) tree.records.set(field, record);
    for (const field of [sessionField.session, sessionField.state]) {
      if (decision.session.has(field)) session.records.set(field, decision.session.get(field));
    }
    const tenant = facts.tree.get(treeField.tree)?.tenant ?? '';
    const all = writes + recordWrites('session', session.id, decision.session) + indexWrites(tenant, decision.tasks);
    const settles = decision.events.some(
      (event) => event.task_id === tree.id && 'state' in event && isSettled(event.state),
    );
    const settled = settles && tree.bytes < SMALL_TREE ? taskView(facts.tree, tree.id) : undefined;
    return { decision, published: this.commitAndPublish(session.id, decision, all, settled) };
  }

  private async commitAndPublish(key: string, decision: Decision, writes: string, settled?: Task): Promise<void> {
    const { tenure, shared } = this;
    if (!(await shared.committer.commit({ tenure, writes }))) {
      throw new Refusal('unavailable', `Partition ${tenure.partition} has moved to another runtime`);
    }
    this.onCommitted(decision);
    await shared.outbox.publish(tenure.partition, key, decision, settled);
  }

  private persist<T>(attempt: () => Promise<T>): Promise<T> {
    return persist(attempt, () => !this.tenure.signal.aborted);
  }
}
