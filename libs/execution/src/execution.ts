import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate as nextLoop } from 'node:timers/promises';
import { Spill, type Artifacts } from '#artifacts';
import {
  jsonBytes,
  keyOf,
  Refusal,
  withSupplied,
  type Assignment,
  type Call,
  type CallOf,
  type Ending,
} from '#contracts';
import { tracer, type Span } from '#telemetry/tracing';
import type { ServedCapability } from './agents.js';
import { contextFor } from './context/context.js';
import type { Host } from './host.js';
import { Outgoing } from './outgoing.js';
import { Replay } from './replay.js';
import { toFailure } from './values.js';

const insideStep = new AsyncLocalStorage<string>();
const METHODS: Partial<Record<Call['kind'], string>> = { reserve: 'step', hand_over: 'handOver' };

/**
 * One call of a handler, from the top. Its only I/O is artifacts, and it moves only while a turn drives it.
 * Between turns it is a set of promises that nothing resolves, so dropping it frees all of it.
 */
export class Execution {
  readonly replay = new Replay();
  readonly outgoing = new Outgoing();
  /** Set when the handler has returned or thrown. */
  ending?: Ending;
  /** Steps that have started and not finished. */
  running = 0;
  /** Reads of artifacts that the handler awaits outside any step. */
  reading = 0;
  hasAsked = false;
  /** About how much the handler holds of artifacts that it has read, and of tasks that it has delegated. */
  held = 0;
  /** Is given each call that an abort kept from being sent. */
  onUnsent?: (call: Call) => void;
  readonly artifacts: Artifacts;
  readonly spill: Spill;
  private steps: { key: string; make: () => Promise<Call> }[] = [];
  private lastRead: Promise<unknown> = Promise.resolve();
  private assignmentBytes?: number;
  private readonly aborter = new AbortController();
  private aborted = false;
  private started = false;
  /** The turn that drives it, and the position up to which earlier turns have already emitted its output. */
  private turn?: { stir: () => void; replayed: number };
  /** Of its latest turn. */
  private span?: Span;

  constructor(
    readonly assignment: Assignment,
    readonly capability: ServedCapability,
    private readonly host: Host,
  ) {
    this.artifacts = host.artifacts(() => !this.aborted, assignment.task.task_id);
    this.spill = new Spill(this.artifacts, assignment.task.task_id, assignment.context_cap);
  }

  get signal(): AbortSignal {
    return this.aborter.signal;
  }

  /** About how much memory it keeps while it waits. */
  get bytes(): number {
    return (this.assignmentBytes ??= jsonBytes(this.assignment)) + this.replay.bytes + this.held;
  }

  get hasSteps(): boolean {
    return this.running > 0 || this.steps.length > 0;
  }

  private get isReplaying(): boolean {
    return this.replay.reached <= (this.turn?.replayed ?? -1);
  }

  /** Makes the assignment whole. Doing it again changes nothing. */
  async fetchAssignment(): Promise<void> {
    const { assignment } = this;
    await this.spill.fetch(assignment);
    assignment.input = withSupplied(assignment.input, assignment.supplied);
    assignment.task.goal = assignment.handoff.goal ?? undefined;
    assignment.task.scope = assignment.handoff.scope ?? undefined;
  }

  /** Ends the run for a fault that the handler cannot be given a say in, as a replay might not meet it again. */
  fail(error: unknown): void {
    const { task, run } = this.assignment;
    if (!this.aborted)
      this.host.onFailure(error, { task_id: task.task_id, run_id: run.run_id, session_id: task.session_id });
    this.ending ??= { as: 'failed', error: toFailure(error) };
  }

  /** `stir` is called whenever the handler has done something. */
  resume(replayed: number | null, stir: () => void): void {
    this.turn = { stir, replayed: replayed ?? -1 };
    this.span = tracer?.active();
    if (this.started || this.ending) return;
    this.started = true;
    // What a handler traces by itself is like its output: a replay does not make it again.
    const current = (): Span | undefined => (this.isReplaying ? undefined : this.span);
    void (tracer?.follow(current, () => this.run()) ?? this.run());
  }

  suspend(): void {
    this.turn = undefined;
  }

  abort(why: string): void {
    const reason = new DOMException(why, 'AbortError');
    this.aborted = true;
    this.turn = undefined;
    this.aborter.abort(reason);
    for (const call of this.outgoing.calls) this.onUnsent?.(call);
    this.replay.abandon(reason);
    this.outgoing.makeRoom();
  }

  call(call: Call): Promise<unknown> {
    this.hasAsked ||= call.kind === 'ask' && !this.replay.isRecorded(keyOf(call));
    return this.answer(call, () => this.outgoing.calls.push(call));
  }

  /** Throws unless the run has the permission. A replay skips a stored step, so a check inside one is not counted. */
  async use(permission: string, numbered: () => CallOf<'use'>): Promise<void> {
    if (!this.assignment.guarded) return;
    if (insideStep.getStore() === undefined) await this.call(numbered());
    else await insideStep.exit(() => this.call({ kind: 'use', name: permission, nth: -1 - this.replay.seen }));
  }

  /** For a call that takes work to make. That is done like a step: once, and only while the claim holds. */
  prepare(call: Call, make: () => Promise<Call>): Promise<unknown> {
    return this.answer(call, () => this.steps.push({ key: keyOf(call), make }));
  }

  /** `body` gives the rest of the call. What it throws is the call's answer. */
  step(call: CallOf<'step' | 'artifact'>, body: () => Promise<object>): Promise<unknown> {
    return this.prepare(call, async () => {
      // New work is being done, so the replay is over.
      if (this.turn) this.turn.replayed = -1;
      try {
        return { ...call, ...(await insideStep.run(call.name, body)) };
      } catch (error) {
        return { ...call, error: toFailure(error) };
      }
    });
  }

  /**
   * What never changes needs no journal. But a replay must meet all in the same order, so reads end in the order in
   * which they began, one at a time, and no answer is given meanwhile.
   */
  async read<T>(read: () => Promise<T>): Promise<T> {
    this.signal.throwIfAborted();
    if (insideStep.getStore() !== undefined) return read();
    this.reading += 1;
    const result = read();
    await (this.lastRead = Promise.allSettled([this.lastRead, result]).then(() => nextLoop()));
    this.reading -= 1;
    this.turn?.stir();
    return result;
  }

  async emit(text: string): Promise<void> {
    const { turn } = this;
    // A loop that only emits must still let the worker breathe.
    if (!turn) return nextLoop();
    if (this.isReplaying) return;
    turn.stir();
    return this.outgoing.emit(text);
  }

  startSteps(): void {
    for (const { key, make } of this.steps.splice(0)) {
      // Another worker may have done it while this execution was suspended.
      if (!this.replay.isRecorded(key)) void this.runStep(make);
    }
  }

  private answer(call: Call, request: () => void): Promise<unknown> {
    const outer = insideStep.getStore();
    if (outer !== undefined) {
      // A stored step is skipped on replay, and whatever it called with it.
      throw new Refusal(
        'invalid_request',
        `Only ctx.emit, and ctx.artifacts.get with a reference, may be called inside a step, but step "${outer}" calls ${METHODS[call.kind] ?? call.kind}`,
      );
    }
    if (this.aborted) return nextLoop().then(() => this.signal.throwIfAborted());
    this.turn?.stir();
    return this.replay.answer(keyOf(call), request);
  }

  private async run(): Promise<void> {
    try {
      const returned = await this.capability.run(this.assignment.input, contextFor(this));
      const payload = this.spill.fits(returned) ? returned : await this.read(() => this.spill.package(returned));
      this.ending ??= { as: 'submitted', package: payload };
    } catch (error) {
      this.fail(error);
    }
    this.turn?.stir();
  }

  private async runStep(make: () => Promise<Call>): Promise<void> {
    this.running += 1;
    try {
      const call = await make();
      // A step that the signal cut short has no answer. Whoever goes on with the run does it again.
      if (this.aborted) this.onUnsent?.(call);
      else this.outgoing.calls.push(call);
    } catch (error) {
      this.fail(error);
    }
    this.running -= 1;
    this.turn?.stir();
  }
}
