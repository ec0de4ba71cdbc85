import { chunks } from '#contracts';
import { byPriority, userOf, type Dispatcher, type Lane, type Turn } from '#core';
import type { Mesh } from '#service';
import { Alarm } from '../alarm.js';

const AT_ONCE = 100;

interface Want {
  lane: Lane;
  next: Turn;
}

/** Gets permits from state's ledger for the lanes whose next root is under a rate. */
export class Permits {
  /** The lanes that were refused, and when to ask again. */
  private refused = new WeakMap<Lane, number>();
  private readonly alarm: Alarm;

  constructor(
    private readonly mesh: Mesh,
    private readonly dispatcher: Dispatcher,
    private readonly advance: () => void,
  ) {
    this.alarm = new Alarm(() => this.askForDue(), mesh.signal, mesh.complain);
  }

  /** To be called after the dispatcher has advanced. */
  ask(): void {
    if (this.dispatcher.pacing.takeNewWant()) this.alarm.set(0);
  }

  /** For when the rates may have changed. */
  askAgain(): void {
    this.refused = new WeakMap();
    if (this.dispatcher.pacing.wanting.size > 0) this.alarm.set(0);
  }

  /** A user's lanes ask together and in order, so that a permit goes to the root with the highest priority. */
  private async askForDue(): Promise<number> {
    const { wanting } = this.dispatcher.pacing;
    const dueOf = (lane: Lane): number => this.refused.get(lane) ?? 0;
    const wants = [...wanting].flatMap((lane) => (lane.fresh[0] ? { lane, next: lane.fresh[0] } : []));
    const users = new Set(wants.filter(({ lane }) => dueOf(lane) <= Date.now()).map(({ next }) => userOf(next)));
    const due = wants.filter(({ next }) => users.has(userOf(next))).sort((a, b) => byPriority(a.next, b.next));
    for (const chunk of chunks(due, () => 1, AT_ONCE)) await this.askFor(chunk);
    return [...wanting].reduce((first, lane) => Math.min(first, dueOf(lane)), Infinity);
  }

  private async askFor(wants: Want[]): Promise<void> {
    const { conditions, pacing } = this.dispatcher;
    const requests = wants.map(({ lane, next }) => ({
      tenant: next.tenant,
      buckets: conditions.buckets(next),
      wanted: Math.max(1, pacing.wantOf(lane, conditions)),
    }));
    const answers = await this.mesh.bus.state('permits', requests);
    for (const [i, { lane }] of wants.entries()) {
      const { granted = 0, wait = 0 } = answers[i] ?? {};
      this.refused.set(lane, Date.now() + wait);
      if (granted > 0) pacing.permit(lane, granted);
    }
    this.advance();
  }
}
