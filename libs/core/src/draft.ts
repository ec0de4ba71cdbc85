import { must, packEvent, runId, sessionField, treeField } from '#contracts';
import type {
  Debit,
  Directory,
  EventBody,
  EventRecord,
  Field,
  Records,
  TaskRecord,
  TreeRecord,
  TurnRecord,
} from '#contracts';
import type { Decision, Facts, World } from './decision.js';

/** Records as they will be, over records that are never touched. */
class Overlay implements Records {
  readonly changed = new Map<string, unknown>();

  constructor(private readonly base: Records) {}

  get<T>(field: Field<T>): T | undefined {
    return (this.changed.get(field) as T | undefined) ?? this.base.get(field);
  }

  put<T>(field: Field<T>, record: NoInfer<T>): void {
    this.changed.set(field, record);
  }
}

/** A decision in the making. It costs what it changes, whatever the size of the tree. */
export class Draft {
  readonly session: Overlay;
  readonly tree: Overlay;
  readonly edited = new Map<string, TaskRecord>();
  readonly events: EventRecord[] = [];
  readonly acts: Decision['acts'] = [];
  readonly debits: Debit[] = [];
  readonly cancellations: Decision['cancellations'] = [];
  private readonly newTurns = new Map<string, number>();
  private readonly consequences: (() => void)[] = [];

  constructor(
    facts: Facts,
    readonly world: World,
    /** That of the turn that the command is about. The turns that follow from it keep the tree's place in line. */
    readonly ticket?: TurnRecord['ticket'],
  ) {
    this.session = new Overlay(facts.session);
    this.tree = new Overlay(facts.tree);
  }

  get head(): TreeRecord {
    return must(this.tree, treeField.tree);
  }

  get directory(): Directory {
    return this.world.directory(this.head.tenant);
  }

  read(taskId: string): Readonly<TaskRecord> {
    return must(this.tree, treeField.task(taskId));
  }

  /** The task's own fields may be assigned. What they hold is shared with the facts, and must be replaced. */
  edit(taskId: string): TaskRecord {
    return this.edited.get(taskId) ?? this.add({ ...this.read(taskId), updated_at: this.world.now });
  }

  add(task: TaskRecord): TaskRecord {
    this.edited.set(task.task_id, task);
    this.tree.put(treeField.task(task.task_id), task);
    return task;
  }

  /** Adds to one of the tree's counts, and returns the sum. */
  count(what: 'children' | 'questions' | 'open_questions', by: number): number {
    const tally = this.tree.get(treeField.tally) ?? { children: 0, questions: 0, open_questions: 0 };
    this.tree.put(treeField.tally, { ...tally, [what]: tally[what] + by });
    return tally[what] + by;
  }

  countTurn(queue: string): void {
    this.newTurns.set(queue, (this.newTurns.get(queue) ?? 0) + 1);
  }

  /** With those of this decision, so that children delegated together are spread. */
  turnsIn(queue: string): number {
    return this.world.gate.turnsIn(queue) + (this.newTurns.get(queue) ?? 0);
  }

  /** Numbers an event in its session. Output takes a number too, but its text is left to the broker. */
  announce(task: Readonly<TaskRecord>, body: EventBody): number {
    const session = must(this.session, sessionField.session);
    const { task_id, turn, runs } = task;
    const { now } = this.world;
    const run = runs.at(-1);
    const event: EventRecord = {
      seq: session.seq + 1,
      at: now,
      task_id,
      run_id: run && (run.outcome === undefined || run.ended_at === now) ? runId(task_id, runs.length) : undefined,
      // An offer's turn belongs to a run that has not begun.
      turn_id: turn?.claim && turn.turn_id.startsWith(`${runId(task_id, runs.length)}.`) ? turn.turn_id : undefined,
      ...body,
    };
    this.session.put(sessionField.session, { ...session, seq: event.seq, at: event.at });
    if (body.type !== 'output') this.session.put(sessionField.event(event.seq), packEvent(event, body));
    this.events.push(event);
    return event.seq;
  }

  /** Runs later in the same decision, so that a long chain of tasks needs no deep stack. */
  later(consequence: () => void): void {
    this.consequences.push(consequence);
  }

  settle(): void {
    for (const consequence of this.consequences) consequence();
    this.consequences.length = 0;
  }
}
