import { assertReadable, isSettled, isTaskId, noSuchTask, recordsOf, Refusal, rootOf } from '#contracts';
import { sessionField, sessionKeyOf, taskView, teamOf, treeField } from '#contracts';
import type { Command, Records, TraceContext, TreeRecord, Write } from '#contracts';
import { decide, type Decision, type Facts, type Removal, type World } from '#core';
import { artifactsOn, fetchForReview, persist } from '#service';
import { tracer } from '#telemetry/tracing';
import { Cache, type Cached } from './cache.js';
import type { Tenure } from './committer.js';
import { logEvents } from './event-log.js';
import { isDueBeforeCommit, withinQuotas, type Enter } from './ledger.js';
import { isLookup, lookUp } from './lookups.js';
import type { Shared } from '../shared.js';
import { withTraces } from './traces.js';
import { floorWrites, writesOf } from './writes.js';

const SMALL_TREE = 64 * 1024;

const nothing = (): void => undefined;
const moved = ({ partition }: Tenure): Refusal =>
  new Refusal('unavailable', `Partition ${partition} has moved to another runtime`);

const factsOf = (session: Cached, tree: Cached): Facts => ({
  session: recordsOf(session.records),
  tree: recordsOf(tree.records),
});
const needsReading = (command: Command): boolean =>
  command.type === 'tick' || ('calls' in command && command.calls.some(isLookup));

/** Throws if the command's sender may not touch the tree. */
type Admit = (tree: Records) => void;

/** A command's way through one partition: load, decide, commit, publish, answer. */
export class Engine {
  inFlight = 0;
  /** See `Retention.floor`. */
  floor = 0;
  private readonly cache: Cache;

  constructor(
    private readonly shared: Shared,
    private readonly tenure: Tenure,
    private readonly onCommitted: (decision: Decision) => void,
  ) {
    this.cache = new Cache((load) => this.persist(() => shared.load(load)));
  }

  /** A session's commands are decided in the order of these calls. None waits for the commit of the one before. */
  async execute(command: Command, admit?: Admit, cause?: TraceContext): Promise<unknown> {
    if (!isTaskId(command.task_id)) throw noSuchTask(command.task_id);
    const session = this.cache.acquire('session', sessionKeyOf(command.task_id));
    const tree = this.cache.acquire('tree', rootOf(command.task_id), session);
    this.inFlight += 1;
    try {
      const deciding = this.decideInTurn(command, session, tree, admit, cause);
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
    admit?: Admit,
    cause?: TraceContext,
  ): Promise<{ decision: Decision; published: Promise<void> }> {
    await session.decided;
    await session.loaded;
    await tree.loaded;
    await this.shared.directory.current;
    const facts = factsOf(session, tree);
    const head = facts.tree.get(treeField.tree);
    if (head) assertReadable(head.format, `Task ${tree.id}`);
    admit?.(facts.tree);
    if (head && needsReading(command)) await this.prepare(command, head, facts.tree);

    let decision = this.decide(facts, command);
    if (decision.debits.some(isDueBeforeCommit))
      decision = await withinQuotas(this.enter, decision, (overdrafts) => this.decide(facts, command, overdrafts));
    // The dispatcher has dropped this partition's turns, and must not hear of more.
    if (this.tenure.signal.aborted) throw moved(this.tenure);
    if (tracer) decision = withTraces(decision, facts.tree, command, cause);
    const committed = this.commit(decision, session, tree);
    return { decision, published: this.publishOnce(committed, command, decision, session, tree) };
  }

  /** The cache and the dispatcher have the decision at once, so that the next command is judged by it. */
  private commit(decision: Decision, session: Cached, tree: Cached): Promise<boolean> {
    const { tenure, shared } = this;
    for (const [field, record] of decision.tree) tree.records.set(field, record);
    for (const field of [sessionField.session, sessionField.state]) {
      if (decision.session.has(field)) session.records.set(field, decision.session.get(field));
    }
    const { writes, bytes } = writesOf(tree.id, recordsOf(tree.records), decision);
    tree.bytes += bytes;
    if (decision.removal) writes.push(...this.remove(session, tree, decision.removal));
    const committed = shared.committer.commit({ tenure, writes });
    shared.dispatch.follow(tenure.partition, decision, committed, recordsOf(tree.records));
    return committed;
  }

  /** It reads the tree before it waits, as the next command may change that. */
  private async publishOnce(
    committed: Promise<boolean>,
    command: Command,
    decision: Decision,
    session: Cached,
    tree: Cached,
  ): Promise<void> {
    const { mesh, outbox, enter } = this.shared;
    const facts = factsOf(session, tree);
    const head = facts.tree.get(treeField.tree);
    const channel = { key: session.id, owner: facts.session.get(sessionField.session)?.owner };
    const settles = decision.events.some(
      (event) => event.task_id === tree.id && 'state' in event && isSettled(event.state),
    );
    const settled = settles && tree.bytes < SMALL_TREE ? taskView(facts.tree, tree.id) : undefined;

    if (!(await committed)) throw moved(this.tenure);
    this.onCommitted(decision);
    logEvents(mesh.log, facts, command, decision);
    for (const debit of decision.debits)
      if (!isDueBeforeCommit(debit)) enter(debit).catch(this.complainOf(command, head));
    await outbox.publish(channel, decision, head?.team?.transport?.internal?.persistent ?? true, settled);
  }

  /** Adds to a command what the rules cannot read for themselves. */
  private async prepare(command: Command, head: TreeRecord, tree: Records): Promise<void> {
    const { mesh } = this.shared;
    const task = tree.get(treeField.task(command.task_id));
    if (task && 'calls' in command) {
      for (const call of command.calls.filter(isLookup))
        await this.persist(() => lookUp(mesh, sessionKeyOf(task.task_id), head, teamOf(tree, task), call));
    } else if (command.type === 'tick') {
      // One try, as a store that is away must not hold up other timers. The rules ask again.
      const artifacts = artifactsOn(mesh, head.tenant, () => false);
      command.fetched =
        (await fetchForReview(artifacts, tree, command.task_id).catch(this.complainOf(command, head))) ?? undefined;
    }
  }

  private decide(facts: Facts, command: Command, overdrafts?: World['overdrafts']): Decision {
    const { mesh, settings, directory, dispatch } = this.shared;
    return decide(facts, command, {
      now: Date.now(),
      lease: mesh.lease,
      sign_off_after: settings.HANDBRAIN_SIGN_OFF_AFTER,
      retention: { millis: settings.HANDBRAIN_RETENTION, floor: this.floor },
      directory: directory.of,
      gate: dispatch.dispatcher,
      overdrafts,
    });
  }

  private readonly enter: Enter = (debit) => this.persist(() => this.shared.enter(debit));

  /** Empties the entries in place, as the commands that wait their turn already hold them. Gives the floor's writes. */
  private remove(session: Cached, tree: Cached, removal: Removal): Write[] {
    tree.records.clear();
    tree.bytes = 0;
    const { floor } = this;
    if (removal.last_event === undefined) return [];
    session.records.clear();
    this.floor = Math.max(floor, removal.last_event);
    return this.floor > floor ? floorWrites(floor, this.floor) : [];
  }

  private complainOf({ task_id }: Command, head?: TreeRecord): (error: unknown) => void {
    return (error) => this.shared.mesh.complain(error, { task_id, session_id: head?.session_id });
  }

  private persist<T>(attempt: () => Promise<T>): Promise<T> {
    return persist(attempt, () => !this.tenure.signal.aborted);
  }
}
