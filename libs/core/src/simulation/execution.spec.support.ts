import { keyOf } from '#contracts';
import type {
  Assignment,
  Call,
  Ending,
  Entry,
  Failure,
  JournalPage,
  Need,
  Resolution,
  RespondCommand,
} from '#contracts';
import type { Act, Delegation, Plan } from './plans.spec.support.js';

type Outcome = 'done' | 'waiting' | Failure;

const WAITS: readonly Call['kind'][] = ['delegate', 'rework', 'supply', 'ask', 'sleep'];

/** Follows a plan as a worker follows a handler: from the top, making each call that the journal does not answer. */
export class Execution {
  seen = 0;
  private readonly entries = new Map<string, Entry>();
  private readonly asked = new Set<string>();
  private readonly calls: Call[] = [];
  private readonly plan: Plan;

  constructor(readonly assignment: Assignment) {
    this.plan = assignment.input as Plan;
  }

  read({ entries, through }: JournalPage): void {
    for (const entry of entries) this.entries.set(entry.key, entry);
    this.seen = Math.max(this.seen, through);
  }

  respond(): Pick<RespondCommand, 'verdict' | 'parts'> {
    const { plan } = this;
    if (plan.offered === 'partial') {
      // A rest that comes back to the same agent is split once more, or needs input.
      const agent = plan.tolerant ? 'picky' : undefined;
      const offered = plan.stages.flat().length % 2 ? 'partial' : 'needs_input';
      const rest = { agent, capability: 'work', input: { ...plan, stages: [], offered } };
      return { verdict: { decision: 'partial' }, parts: [{ input: plan }, rest] };
    }
    if (plan.offered !== 'needs_input') return { verdict: { decision: plan.offered, reason: 'As planned' } };
    return { verdict: this.assignment.supplied ? { decision: 'accept' } : { decision: 'needs_input', fields: ['x'] } };
  }

  /** The next calls, and how the turn ends if it can end with them. */
  advance(): { calls: Call[]; ending?: Ending } {
    const outcome = this.run();
    const calls = this.calls.splice(0);
    if (outcome === 'done') return { calls, ending: { as: 'submitted', package: { result: this.assignment.run } } };
    if (outcome !== 'waiting') return { calls, ending: { as: 'failed', error: outcome } };
    return calls.every(({ kind }) => WAITS.includes(kind)) ? { calls, ending: { as: 'suspended' } } : { calls };
  }

  private run(): Outcome {
    for (const stage of this.plan.stages) {
      const outcomes = stage.map((act) => this.perform(act));
      const failure = outcomes.find((outcome) => typeof outcome === 'object');
      if (failure) return failure;
      if (outcomes.includes('waiting')) return 'waiting';
    }
    return 'done';
  }

  private perform(act: Act): Outcome {
    if (act.kind === 'delegate') return this.delegate(act.name, act);
    const entry = this.answer(this.callFor(act));
    if (!entry) return 'waiting';
    return entry.error && !this.plan.tolerant ? entry.error : 'done';
  }

  private callFor(act: Exclude<Act, Delegation>): Call {
    const { name } = act;
    const { run } = this.assignment;
    switch (act.kind) {
      case 'ask':
        return { kind: 'ask', name, question: 'Go on?', schema: { type: 'boolean' } };
      case 'sleep':
        return { kind: 'sleep', name, millis: 3000 };
      case 'set':
        return { kind: 'set', name, nth: 0, value: run.run_id };
      case 'step':
        return act.throws === 'never' || (act.throws === 'at first' && run.number > 1)
          ? { kind: 'step', name, value: run.run_id }
          : { kind: 'step', name, error: { name: 'Error', message: name, retryable: act.throws !== 'fatally' } };
    }
  }

  private delegate(name: string, act: Delegation): Outcome {
    const { plan, capability, depends_on, max_retries, reworks, review } = act;
    const task = { capability, input: plan, depends_on, stop_conditions: { max_retries } };
    if (act.late && !this.answer({ kind: 'sleep', name, millis: 1000 })) return 'waiting';
    const digest = act.varies ? this.assignment.run.run_id : name;
    const supplies = (act.supplier !== 'person' && review !== 'none') || undefined;
    let entry = this.answer({ kind: 'delegate', name, task, digest, supplies });
    if (review === 'none') return 'done';
    if (entry?.error) return entry.error;

    for (let nth = 0, reworked = 0; entry; nth++) {
      const { reason, need } = entry.value as Resolution & { need?: Need };
      if (need) {
        const value = act.supplier === 'parent' ? { x: 1 } : undefined;
        entry = this.answer({ kind: 'supply', name, nth: nth + 1, task_id: need.task_id, value });
        if (entry?.error) throw new Error(`Supplying was refused: ${entry.error.message}`);
        continue;
      }
      if (reason) return this.plan.tolerant ? 'done' : { name: 'Error', message: reason.code };
      if (review === 'slow' && !this.answer({ kind: 'sleep', name: `${name} ${nth}`, millis: 3000 })) break;
      const accept = (): Outcome => (this.answer({ kind: 'accept', name, nth }) ? 'done' : 'waiting');
      if (reworked++ === reworks) return accept();
      if (review === 'hasty' && accept() === 'waiting') break;
      entry = this.answer({ kind: 'rework', name, nth: nth + 1, reason: 'Again' });
      if (entry?.error) return accept();
    }
    return 'waiting';
  }

  private answer(call: Call): Entry | undefined {
    const key = keyOf(call);
    const entry = this.entries.get(key);
    if (!entry && !this.asked.has(key)) this.calls.push(call);
    this.asked.add(key);
    return entry;
  }
}
