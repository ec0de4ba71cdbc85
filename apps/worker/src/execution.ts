import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate as nextLoop } from 'node:timers/promises';
import { keyOf, Refusal, type Assignment, type Call, type Ending } from '#contracts';
import type { Logger } from '#telemetry';
import type { Handler } from './agents.js';
import { contextFor } from './context.js';
import { Outgoing } from './outgoing.js';
import { Replay } from './replay.js';
import { asJson, toFailure } from './values.js';

const insideStep = new AsyncLocalStorage<string>();

/**
 * One call of a handler, from the top. It has no I/O of its own, and moves only while a turn drives it. Between
 * turns it is a set of promises that nothing resolves, so dropping it frees all of it.
 */
export class Execution {
  readonly replay = new Replay();
  readonly outgoing = new Outgoing();
  /** Set when the handler has returned or thrown. */
  ending?: Ending;
  /** Steps that have started and not finished. */
  running = 0;
  hasAsked = false;
  private steps: { name: string; body: () => unknown }[] = [];
  private readonly aborter = new AbortController();
  private aborted = false;
  private started = false;
  /** The turn that drives it, and the position up to which earlier turns have already emitted its output. */
  private turn?: { stir: () => void; replayed: number };

  constructor(
    readonly assignment: Assignment,
    private readonly handler: Handler,
    private readonly log: Logger,
  ) {}

  get signal(): AbortSignal {
    return this.aborter.signal;
  }

  get hasSteps(): boolean {
    return this.running > 0 || this.steps.length > 0;
  }

  /** `stir` is called whenever the handler has done something. */
  resume(replayed: number | null, stir: () => void): void {
    this.turn = { stir, replayed: replayed ?? -1 };
    if (this.started) return;
    this.started = true;
    void this.run();
  }

  suspend(): void {
    this.turn = undefined;
  }

  abort(why: string): void {
    const reason = new DOMException(why, 'AbortError');
    this.aborted = true;
    this.turn = undefined;
    this.aborter.abort(reason);
    this.replay.abandon(reason);
    this.outgoing.makeRoom();
  }

  call(call: Call): Promise<unknown> {
    this.hasAsked ||= call.kind === 'ask' && !this.replay.isRecorded(keyOf(call));
    return this.answer(call, () => this.outgoing.calls.push(call));
  }

  step(name: string, body: () => unknown): Promise<unknown> {
    return this.answer({ kind: 'step', name }, () => this.steps.push({ name, body }));
  }

  async emit(text: string): Promise<void> {
    const { turn } = this;
    // A loop that only emits must still let the worker breathe.
    if (!turn) return nextLoop();
    if (this.replay.reached <= turn.replayed) return;
    turn.stir();
    return this.outgoing.emit(text);
  }

  startSteps(): void {
    for (const { name, body } of this.steps.splice(0)) {
      // Another worker may have done it while this execution was suspended.
      if (!this.replay.isRecorded(keyOf({ kind: 'step', name }))) void this.runStep(name, body);
    }
  }

  private answer(call: Call, request: () => void): Promise<unknown> {
    const outer = insideStep.getStore();
    if (outer !== undefined) {
      // A stored step is skipped on replay, and whatever it called with it.
      throw new Refusal(
        'invalid_request',
        `Only ctx.emit may be called inside a step, but step "${outer}" calls ${call.kind}`,
      );
    }
    if (this.aborted) return nextLoop().then(() => this.signal.throwIfAborted());
    this.turn?.stir();
    return this.replay.answer(keyOf(call), request);
  }

  private async run(): Promise<void> {
    const { input, task, run } = this.assignment;
    try {
      this.ending = { as: 'submitted', package: await this.handler(input, contextFor(this)) };
    } catch (error) {
      if (!this.aborted) this.log.info({ err: error, task_id: task.task_id, run_id: run.run_id }, 'A run failed');
      this.ending = { as: 'failed', error: toFailure(error) };
    }
    this.turn?.stir();
  }

  private async runStep(name: string, body: () => unknown): Promise<void> {
    this.running += 1;
    // New work is being done, so the replay is over.
    if (this.turn) this.turn.replayed = -1;
    let call: Call;
    try {
      call = { kind: 'step', name, value: asJson(await insideStep.run(name, body), `The value of step "${name}"`) };
    } catch (error) {
      call = { kind: 'step', name, error: toFailure(error) };
    }
    // A step that the signal cut short has no answer. Whoever goes on with the run does it again.
    if (!this.aborted) this.outgoing.calls.push(call);
    this.running -= 1;
    this.turn?.stir();
  }
}
