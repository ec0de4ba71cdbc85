import { setImmediate as nextLoop } from 'node:timers/promises';
import type { Call, Ending, Grant, JournalPage, Progress, ReplyTo, Work } from '#contracts';
import type { Execution } from './execution.js';
import type { Host, Unsigned } from './host.js';
import { answerOffer } from './offers.js';

/** The calls that nothing answers at once. A turn can end on them. */
const WAITS: readonly Call['kind'][] = ['delegate', 'rework', 'supply', 'ask', 'sleep', 'receive'];

/** One stay of a run on this worker. It drives the execution, and reports to the runtime one request at a time. */
export class Turn {
  private fate?: 'revoked' | 'released' | 'ended';
  private stirred?: () => void;
  /** Whether the journal may have entries that have not been read. */
  private behind = false;
  private emitted = 0;
  private failedAt?: number;

  constructor(
    private readonly host: Host,
    readonly work: Work,
    readonly execution: Execution,
    readonly grant: Grant,
    /** When the claim, or the last heartbeat that renewed it, was sent. */
    private renewed: number,
  ) {}

  /** Whether it has nothing to do until the handler's own work ends, or the runtime has news. */
  get isWaiting(): boolean {
    return this.stirred !== undefined;
  }

  renew(sent: number): void {
    this.renewed = Math.max(this.renewed, sent);
    this.wake();
  }

  wake(): void {
    this.behind ||= this.execution.replay.unanswered > this.execution.running;
    this.stir();
  }

  revoke(): void {
    if (!this.fate) this.execution.onUnsent = (call) => this.tellOfHandle(call);
    this.stop('revoked', 'The task was canceled, or this worker lost its claim');
  }

  release(): void {
    this.stop('released', 'This worker is stopping, and the run goes on elsewhere');
  }

  /** Answers the offer, and says whether the turn goes on: as a run, or to be handed back. */
  async negotiate(patience: number): Promise<boolean> {
    const { task_id, turn_id } = this.work;
    const response = this.fate ? undefined : await answerOffer(this.execution, patience);
    if (!response || this.fate) return true;
    await this.send({ type: 'respond', task_id, turn_id, ...response });
    return response.verdict.decision === 'accept';
  }

  /** `onEnding` is called before the end is sent: the slot is then free, and the next turn may beat the reply. */
  async run(onEnding: (ending: Ending) => void): Promise<void> {
    const { assignment, journal } = this.grant;
    if (assignment) await this.execution.fetchAssignment().catch((error: unknown) => this.execution.fail(error));
    await this.read(journal);
    while (this.behind && !this.fate) await this.report(this.progress());
    if (!this.fate) this.execution.resume(this.grant.replayed, this.stir);
    const ending = await this.drive();
    if (!ending) return;

    this.fate = 'ended';
    this.execution.suspend();
    if (this.execution.running > 0) this.execution.abort('The run has ended without this step');
    let progress = this.progress();
    for (; !this.execution.outgoing.isEmpty; progress = this.progress()) await this.report(progress);
    // What was read while sending the rest has not been given to the handler, so it must wake the task.
    progress.seen = ending.seen;
    onEnding(ending.ending);
    const { task_id, turn_id } = this.work;
    await this.send({ type: 'end', task_id, turn_id, ...progress, ending: ending.ending });
  }

  /** Resolves to how the turn ends, or to nothing if the claim is gone. */
  private async drive(): Promise<{ ending: Ending; seen: number } | undefined> {
    const { execution } = this;
    for (;;) {
      // The handler runs as far as it can between any two answers.
      await nextLoop();
      if (this.fate === 'revoked') return undefined;
      if (!this.fate && !execution.ending) {
        if (execution.reading === 0 && execution.replay.deliver()) continue;
        if (this.host.now() - this.renewed < this.grant.lease) execution.startSteps();
      }
      const ending = this.ending();
      if (ending) return { ending, seen: execution.replay.seen };
      if (this.behind || !execution.outgoing.isEmpty) await this.report(this.progress());
      else await new Promise<void>((resolve) => (this.stirred = resolve));
    }
  }

  private ending(): Ending | undefined {
    const { ending, running, reading, hasSteps, outgoing, replay } = this.execution;
    if (this.fate === 'released') return { as: 'released' };
    if (ending?.as === 'failed' && running > 0) {
      // Steps that run beside the one that threw get a lease to finish, or the retry would do them again.
      this.failedAt ??= this.host.now();
      return this.host.now() - this.failedAt > this.grant.lease ? ending : undefined;
    }
    if (ending) return ending;
    // Reading on is cheaper than a new turn. But new waits go with the suspension, so that both are one commit.
    if (this.behind && outgoing.calls.length === 0) return undefined;
    const idle =
      !hasSteps && reading === 0 && !outgoing.isFull && outgoing.calls.every(({ kind }) => WAITS.includes(kind));
    return idle && replay.unanswered > 0 ? { as: 'suspended' } : undefined;
  }

  private progress(): Progress {
    const { seen, reached } = this.execution.replay;
    const { calls, texts } = this.execution.outgoing.take();
    if (texts.length === 0) return { calls, seen, reached };
    this.emitted += texts.length;
    return { calls, seen, reached, output: { first: this.emitted - texts.length, texts } };
  }

  private async report(progress: Progress): Promise<void> {
    const { task_id, turn_id } = this.work;
    this.behind = false;
    await this.read(await this.send({ type: 'report', task_id, turn_id, ...progress }));
  }

  private async read(page: JournalPage): Promise<void> {
    const { execution } = this;
    try {
      for (const entry of page.entries.filter(({ spilled }) => spilled && !execution.ending)) {
        // One task's lost value must not fail all the later ones of its session.
        await (entry.key.startsWith('history:')
          ? execution.spill.fetchWhatIsLeft(entry)
          : execution.spill.fetch(entry));
      }
    } catch (error) {
      execution.fail(error);
    }
    execution.replay.read(page);
    this.behind ||= page.through < page.length;
  }

  /** The runtime refuses it, but has the work canceled. */
  private tellOfHandle(call: Call): void {
    if (call.kind !== 'step' || call.holds === undefined) return;
    const { task_id, turn_id } = this.work;
    const calls = [{ kind: call.kind, name: call.name, holds: call.holds }];
    this.send({ type: 'report', task_id, turn_id, calls, seen: 0, reached: 0 }).catch(() => undefined);
  }

  private send<C extends Unsigned>(command: C): Promise<ReplyTo<C>> {
    return this.host.send(this.work.partition, command, () => this.fate !== 'revoked');
  }

  private stop(fate: 'revoked' | 'released', why: string): void {
    if (this.fate) return;
    this.fate = fate;
    this.execution.abort(why);
    this.stir();
  }

  private readonly stir = (): void => {
    this.stirred?.();
    this.stirred = undefined;
  };
}
