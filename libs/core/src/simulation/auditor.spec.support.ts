import {
  isSettled,
  must,
  recordsOf,
  Refusal,
  rootOf,
  sessionField,
  sessionKeyOf,
  standingOf,
  treeField,
  unpackEvent,
} from '#contracts';
import type { Command, Entry, EventRecord, Records, TaskRecord } from '#contracts';
import { explain, type Decision } from '../index.js';
import { INVARIANTS, isAtWork, treeOf, type Tree } from './invariants.spec.support.js';
import { lowestOver, Meter } from './limits.spec.support.js';
import { stored, tasksIn, type Store } from './store.spec.support.js';

/** One command, and what came of it. */
export interface Step {
  command: Command;
  decision: Decision;
  tree: Tree;
}

function ensure(holds: boolean, rule: string, subject: unknown = null): void {
  if (!holds) throw new Error(`Broken: ${rule}\n${JSON.stringify(subject)}`);
}

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
const sorted = (event: object): unknown =>
  Object.entries(event)
    .filter(([, value]) => value !== undefined)
    .sort();
const readsBack = (session: Records, event: EventRecord): boolean => {
  const packed = must(session, sessionField.event(event.seq));
  return same(sorted(unpackEvent(sessionKeyOf(event.task_id), event.seq, packed)), sorted(event));
};
const whole = ({ session, tree, tasks, ...rest }: Decision): unknown => [[...session], [...tree], rest];
const butIgnored = (task?: TaskRecord): unknown =>
  task && { ...task, updated_at: 0, runs: task.runs.map(({ ignored, ...run }) => run) };

/** Executes commands, and checks each against its own account of all that went before. */
export class Auditor {
  private seq = 0;
  private readonly announced = new Map<string, EventRecord>();
  /** By turn: the claim that it was granted to, and whether that claim still holds. */
  private readonly grants = new Map<string, { claim_id: string; holds: boolean; ended?: true; emitted: number }>();
  private readonly failures = new Map<string, number>();
  private readonly answered = new Set<string>();
  private readonly moves = new Set<string>();
  private readonly meter = new Meter();

  constructor(private readonly store: Store) {}

  execute(given: Command): Step {
    const { store } = this;
    const command = stored(given);
    const rehearsal = store.decide(command);
    const decision = store.execute(command);
    const records = recordsOf(store.tree(command.task_id));
    const tree = treeOf(records, tasksIn(records, rootOf(command.task_id)));
    const step = { command, decision, tree };
    try {
      ensure(same(whole(rehearsal), whole(decision)), 'the same facts, command and time give the same decision');
      this.checkRefusal(step);
      this.checkRepeat(step);
      this.checkClaims(step);
      this.checkEvents(step);
      this.checkMessages(step);
      this.checkRetries(step);
      this.checkJournals(step);
      if (decision.tree.size > 0) {
        // No rule relates a task to more than its parent, siblings and children, or to its root's halt.
        const near = new Set(decision.tasks.flatMap(({ after }) => [after.task_id, after.link?.parent_id]));
        const halts = decision.tasks.some(({ before, after }) => before?.halt !== after.halt);
        const touched = tree.tasks.filter(
          ({ task_id, link }) => halts || !link || near.has(task_id) || near.has(link.parent_id),
        );
        for (const [rule, holds] of Object.entries(INVARIANTS))
          for (const task of touched) ensure(holds(task, tree), rule, task);
        const passed = this.meter.check(step, store.now);
        ensure(passed === undefined, `no limit is passed: ${passed ?? ''}`);
        this.checkReasons(step);
      }
    } catch (error) {
      throw new Error(`${(error as Error).message}\nAfter: ${JSON.stringify(command)}`, { cause: error });
    }
    return step;
  }

  private checkReasons({ command, decision, tree }: Step): void {
    const { store } = this;
    for (const { task_id } of [...tree.tasks.slice(0, 1), ...decision.tasks.map(({ after }) => after)]) {
      // The dispatcher hears of this decision next.
      const gate = { ...store.gate, holdOn: () => ({ by: 'slots', slots: 1 }) as const };
      const { causes } = explain(store.facts(command.task_id), task_id, { ...store.world, gate });
      ensure(causes[0].code !== 'unexplained', 'nothing waits without a stated reason', causes);
    }
  }

  private checkRefusal({ command, decision: { reply, session, tree, tasks, events, queued, notices } }: Step): void {
    // A worker is also told no when its own command has ended its turn.
    const ended = 'turn_id' in command && tasks.some(({ before }) => before?.turn?.turn_id === command.turn_id);
    if (!(reply instanceof Refusal) || ended) return;
    const quiet = session.size + events.length + queued.length + notices.length === 0 && tree.size === tasks.length;
    const kept = tasks.every(({ before, after }) => same(butIgnored(before), butIgnored(after)));
    ensure(quiet && kept, 'a refusal changes nothing but `ignored`');
  }

  private checkRepeat({ command, decision, tree }: Step): void {
    const again = this.store.decide(command);
    const noted = again.tasks.length === 1 && again.reply instanceof Refusal;
    const kept = noted || [...again.tree].every(([field, record]) => same(record, tree.records.get(field)));
    const quiet = again.session.size + again.events.length + again.notices.length + again.queued.length === 0;
    ensure(kept && quiet, 'a command repeated changes nothing more', whole(again));

    if (!('message_id' in command) || decision.tree.size === 0) return;
    ensure(!this.moves.has(command.message_id), "a person's move is made once, however late it comes again");
    this.moves.add(command.message_id);
  }

  private checkClaims({ command, decision: { reply, tasks } }: Step): void {
    const grant = 'turn_id' in command ? this.grants.get(command.turn_id) : undefined;
    const taken = !(reply instanceof Refusal);
    if (command.type === 'claim' && taken) {
      const { turn_id, claim_id } = command;
      ensure(!grant || (grant.holds && grant.claim_id === claim_id), 'a turn is granted to one claim');
      const rival = [...this.grants].find(([id, { holds }]) => holds && id.startsWith(`${command.task_id}.`));
      ensure(!rival || rival[0] === turn_id, 'a task has one turn at a time', rival);
      if (!grant) this.grants.set(turn_id, { claim_id, holds: true, emitted: 0 });
    }
    if (command.type === 'respond' && grant?.holds && command.verdict.decision !== 'accept') grant.holds = false;
    if (command.type === 'report' || command.type === 'end') {
      // A worker that missed the reply to its `end` may be told yes again, to no effect.
      const repeated = command.type === 'end' && grant?.ended === true && taken && tasks.length === 0;
      const heard = taken || tasks.some(({ before }) => before?.turn?.turn_id === command.turn_id && before.turn.claim);
      ensure(repeated || heard === grant?.holds, 'the holder of a turn is heard, and a replaced worker is not');
      if (command.type === 'end' && grant?.holds) grant.ended = true;
    }
    if (grant && (command.type === 'end' || command.type === 'expire')) grant.holds = false;
    for (const { before, after } of tasks) {
      const held = before?.turn && this.grants.get(before.turn.turn_id);
      if (held && after.turn?.turn_id !== before.turn?.turn_id) held.holds = false;
    }
  }

  private checkEvents({ decision, tree }: Step): void {
    const session = recordsOf(this.store.session);
    for (const event of decision.events) {
      ensure(event.seq === ++this.seq, 'event numbers have no holes', event);
      if ('state' in event) this.announced.set(event.task_id, event);
      if (event.type === 'output') {
        const grant = this.grants.get(event.turn_id ?? '');
        ensure(grant !== undefined && event.text === `${grant.emitted++}`, 'output comes once, in order', event);
      } else {
        ensure(readsBack(session, event), 'a lifecycle event is stored', event);
      }
    }
    ensure(must(session, sessionField.session).seq === this.seq, 'the session knows its last event');

    for (const { after: task } of decision.tasks) {
      const last = this.announced.get(task.task_id);
      const agrees =
        last && 'state' in last && same([last.state, last.reason], [standingOf(task).state, standingOf(task).reason]);
      ensure(agrees === true && last.seq === task.event, "a task's last state event agrees with its record", task);
      const parent = task.link && must(tree.records, treeField.task(task.link.parent_id));
      const late = parent && isSettled(parent.state) && parent.event < task.event;
      ensure(!late, "the event that settles a task, and so ends its stream, follows its descendants'", task);
    }
  }

  private checkMessages({ command, decision: { tasks, queued, notices } }: Step): void {
    for (const { before, after } of tasks) {
      const [was, is] = [before?.turn, after.turn];
      if (is && (is.turn_id !== was?.turn_id || is.queue !== was.queue)) {
        const told = queued.some(({ turn_id, queue }) => turn_id === is.turn_id && queue === is.queue);
        ensure(told && !this.grants.has(is.turn_id), 'a new turn has a new id, and goes to the dispatcher', after);
      }
      if (!was?.claim || ('worker' in command && command.turn_id === was.turn_id)) continue;
      const grew = after.journal.length !== before?.journal.length;
      const due = is?.turn_id === was.turn_id ? (grew ? ['wake'] : []) : ['revoke'];
      const told = notices.filter(({ notice }) => notice.turn_id === was.turn_id).map(({ notice }) => notice.type);
      ensure(same(told, due), 'a worker is told when its claim ends or its journal grows', after);
    }
  }

  private checkRetries({ decision: { tasks, events }, tree }: Step): void {
    for (const { before, after } of tasks) {
      const { task_id, state, reason } = after;
      // Rework and revival each start a fresh count.
      const earlier =
        before && isAtWork(before) && before.round === after.round ? (this.failures.get(task_id) ?? 0) : 0;
      const failed = events.some(
        (e) => e.task_id === task_id && e.type === 'run.ended' && (e.outcome === 'failed' || e.outcome === 'lost'),
      );
      this.failures.set(task_id, earlier + Number(failed));
      if (!failed || reason?.code === 'not_retryable') continue;
      const limit = lowestOver(tree, after, 'max_retries');
      ensure((state === 'failed') === earlier >= limit, 'a task fails exactly when its retries are used up', after);
    }
  }

  private checkJournals({ decision: { tasks }, tree: { records } }: Step): void {
    for (const { before, after } of tasks) {
      const { task_id, journal, round } = after;
      const attempt = journal.retried;
      for (
        let position = Math.max(before?.journal.length ?? 0, journal.round_start) + 1;
        position <= journal.length;
        position++
      ) {
        const entry = must(records, treeField.entry(task_id, position));
        const call = `${task_id} ${round} ${entry.key}`;
        const fresh = !this.answered.has(call) && !this.answered.has(`${call} ${attempt}`);
        ensure(fresh, 'a call is answered once in a round, unless it failed and the task was retried', entry);
        this.answered.add(isFailure(entry) ? `${call} ${attempt}` : call);
      }
    }
  }
}

function isFailure({ error, value }: Entry): boolean {
  const state = (value as { state?: string } | undefined)?.state;
  return error !== undefined || state === 'failed' || state === 'rejected';
}
