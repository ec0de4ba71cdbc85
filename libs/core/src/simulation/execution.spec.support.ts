import { keyOf, ordinalOf } from '#contracts';
import type {
  Assignment,
  Call,
  CallOf,
  ContextPackage,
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

const WAITS: readonly Call['kind'][] = ['delegate', 'rework', 'supply', 'ask', 'sleep', 'receive'];

/** Follows a plan as a worker follows a handler: from the top, making each call that the journal does not answer. */
export class Execution {
  seen = 0;
  private readonly entries = new Map<string, Entry>();
  private readonly asked = new Set<string>();
  private readonly calls: Call[] = [];
  private readonly plan: Plan;
  /** By child: the resolution that it has accepted. */
  private readonly accepted = new Map<string, number>();
  private readonly reservations = new Map<string, Call & { nth: number }>();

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
    if ('output' in this.plan) return { calls: [], ending: this.judge() };
    const outcome = this.run();
    const calls = this.calls.splice(0);
    if (outcome === 'done') return { calls, ending: { as: 'submitted', package: this.result() } };
    if (outcome !== 'waiting') return { calls, ending: { as: 'failed', error: outcome } };
    return calls.every(({ kind }) => WAITS.includes(kind)) ? { calls, ending: { as: 'suspended' } } : { calls };
  }

  private result(): ContextPackage {
    const { run, round } = this.assignment;
    if (round === 0) return { result: run, confidence: 0.2, open_questions: ['Really?'] };
    return { result: { ...run, more: true }, confidence: 0.8 };
  }

  private judge(): Ending {
    const { input, round, task } = this.assignment;
    const { task: reviewed, output } = input as { task: { input: Plan }; output: { version: number } };
    const first = output.version === 1 && round === 0;
    const decision = first ? reviewed.input.verdicts[ordinalOf(task.task_id) % 3] : 'accept';
    if (decision === 'fail') return { as: 'failed', error: { name: 'Error', message: 'No idea', retryable: false } };
    return { as: 'submitted', package: { result: { decision, reason: 'As planned' } } };
  }

  private run(): Outcome {
    // So that there is mail about.
    if (
      !this.assignment.task.parent_id &&
      !this.answer({ kind: 'send', name: 'hello', to: this.plan.tolerant ? 'a' : 'b', value: 1 })
    )
      return 'waiting';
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
    const call = this.callFor(act);
    if (!call) return 'done';
    const entry = this.answer(call.kind === 'step' && act.kind === 'step' ? this.paidFor(call, act.cost) : call);
    if (!entry) return 'waiting';
    if (act.kind === 'regret' && (entry.value as Resolution | undefined)?.output) {
      const nth = (this.accepted.get(act.of) ?? 0) + 1;
      if (!this.answer({ kind: 'accept', name: act.of, nth })) return 'waiting';
    }
    return entry.error && act.kind === 'step' && !this.plan.tolerant ? entry.error : 'done';
  }

  /** The step, or nothing while its reservation has no answer. */
  private paidFor(step: CallOf<'step'>, cost: number): Call | undefined {
    const { name } = step;
    if (cost === 0 || this.entries.has(keyOf(step))) return step;
    const reservation = this.reservations.get(name) ?? { kind: 'reserve', name, nth: this.seen, cost };
    this.reservations.set(name, reservation);
    return this.answer(reservation) && { ...step, reserved: reservation.nth, settled: step.error ? undefined : 0.1 };
  }

  private callFor(act: Exclude<Act, Delegation>): Call | undefined {
    const { name } = act;
    const { run, task } = this.assignment;
    switch (act.kind) {
      case 'ask':
        return {
          kind: 'ask',
          name,
          question: 'Go on?',
          schema: { type: 'boolean' },
          expires_in: act.expires ? '2s' : undefined,
        };
      case 'send':
        return { kind: 'send', name, to: act.to, value: name };
      case 'receive':
        return { kind: 'receive', name, millis: act.patient ? undefined : 2000 };
      case 'hand_over':
        return task.team === 'peer' && run.number < 3 ? { kind: 'hand_over', name, to: 'picky' } : undefined;
      case 'regret': {
        const nth = this.accepted.get(act.of);
        return nth === undefined
          ? undefined
          : { kind: 'rework', name: act.of, nth: nth + 1, reason: 'On second thought' };
      }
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
    const { team, parent_id } = this.assignment.task;
    const inner = team === 'hierarchical' ? act.team : undefined;
    // Mostly by the rules, or few trees would get far.
    const named = act.reviewer.reviewer === 'r2';
    const cross = act.reviewer.review === 'peers' || Array.isArray(act.reviewer.reviewer);
    const allowed = team === 'peer' || (!cross && (!named || !parent_id)) || max_retries === 0;
    const task = {
      ...(inner ? { team: inner } : { capability }),
      ...(inner === 'planned' ? {} : act.terms),
      ...(team === 'peer' && act.team === 'inner'
        ? { reviewer: ['r1', 'r2', 'r3'].slice(Number(act.late)) }
        : allowed
          ? act.reviewer
          : {}),
      input: plan,
      depends_on,
      stop_conditions: { max_retries },
    };
    if (act.late && !this.answer({ kind: 'sleep', name, millis: 1000 })) return 'waiting';
    const digest = act.varies ? String(Math.min(this.assignment.run.number, 4)) : name;
    const supplies = (act.supplier !== 'person' && review !== 'none') || undefined;
    let entry = this.answer({ kind: 'delegate', name, task, digest, supplies });
    if (review === 'none') return 'done';
    if (entry?.error) return entry.error;

    for (let nth = 0, reworked = 0; entry; nth++) {
      const { reason, need, unmet } = entry.value as Resolution & { need?: Need; unmet?: string[] };
      if (need) {
        const value = act.supplier === 'parent' ? { x: 1 } : undefined;
        entry = this.answer({ kind: 'supply', name, nth: nth + 1, task_id: need.task_id, value });
        if (entry?.error) throw new Error(`Supplying was refused: ${entry.error.message}`);
        continue;
      }
      if (reason) return this.plan.tolerant ? 'done' : { name: 'Error', message: reason.code };
      if (review === 'slow' && !this.answer({ kind: 'sleep', name: `${name} ${nth}`, millis: 3000 })) break;
      const accept = (): Outcome => {
        this.accepted.set(name, nth);
        return this.answer({ kind: 'accept', name, nth }) ? 'done' : 'waiting';
      };
      if (reworked++ >= reworks && !unmet) return accept();
      if (review === 'hasty' && accept() === 'waiting') break;
      entry = this.answer({ kind: 'rework', name, nth: nth + 1, reason: 'Again' });
      if (entry?.error) return accept();
    }
    return 'waiting';
  }

  private answer(call: Call | undefined): Entry | undefined {
    if (!call) return undefined;
    const key = keyOf(call);
    const entry = this.entries.get(key);
    if (!entry && !this.asked.has(key)) this.calls.push(call);
    this.asked.add(key);
    return entry;
  }
}
