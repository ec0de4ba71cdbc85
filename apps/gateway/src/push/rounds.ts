import type { OnApplicationBootstrap } from '@nestjs/common';
import { PUSH_DUE, type Delivery, type PushOutcome } from '#contracts';
import { every, serially, Timer, type Mesh } from '#service';
import type { Backend } from '../backend.js';
import type { Courier } from './courier.js';
import { AT_ONCE, callOf, deferralOf, type Call } from './schedule.js';

/** Takes the webhooks that are due from state, and keeps their leases while they are called. */
export class Rounds implements OnApplicationBootstrap {
  /** Those that stand back are not among them. */
  private readonly underWay = new Map<Delivery, Call>();
  private readonly alarm = new Timer(() => void this.take().catch(this.mesh.complain));
  private courier?: Promise<Courier>;
  private wasFull = false;

  /** The courier is loaded for the first delivery, which keeps its libraries out of the start-up time. */
  constructor(
    private readonly mesh: Mesh,
    private readonly backend: Backend,
    private readonly loadCourier: () => Promise<Courier>,
  ) {}

  onApplicationBootstrap(): void {
    const { mesh } = this;
    mesh.listen(PUSH_DUE, (wait: number) => this.takeWithin(wait));
    mesh.signal.addEventListener('abort', () => this.alarm.cancel());
    this.takeWithin(0);
    // The news may be lost.
    every(mesh.lease / 3, mesh.signal, this.take, mesh.complain);
    every(mesh.lease / 3, mesh.signal, () => this.renew(), mesh.complain);
  }

  private takeWithin(millis: number): void {
    if (!this.mesh.signal.aborted) this.alarm.within(millis);
  }

  private readonly take = serially(async () => {
    const limit = AT_ONCE.all - this.underWay.size;
    this.wasFull = limit === 0;
    if (this.wasFull) return;
    const { deliveries, wait } = await this.mesh.bus.state('takePushes', { limit, ttl: this.mesh.lease });
    for (const delivery of deliveries)
      this.serve(delivery).catch((error: unknown) => this.mesh.complain(error, { task_id: delivery.task_id }));
    if (wait !== null) this.takeWithin(wait);
  });

  /** If it throws, the lease runs out and the webhook is due again. */
  private async serve(delivery: Delivery): Promise<void> {
    const { name, lease, progress } = delivery;
    const settle = (outcome: PushOutcome): Promise<null> =>
      this.backend.state('settlePush', { name, lease, ...outcome });
    const call = callOf(delivery, performance.now());
    const wait = deferralOf(call, [...this.underWay.values()], Math.random());
    if (wait !== undefined) {
      await settle({ progress, wait });
      return;
    }
    this.underWay.set(delivery, call);
    try {
      const courier = await (this.courier ??= this.loadCourier());
      await settle(await courier.deliver(delivery));
    } finally {
      this.underWay.delete(delivery);
      if (this.wasFull) this.takeWithin(0);
    }
  }

  private async renew(): Promise<void> {
    const leases = [...this.underWay.keys()].map(({ name, lease }) => ({ name, lease }));
    if (leases.length > 0) await this.mesh.bus.state('renewPushes', { leases, ttl: this.mesh.lease });
  }
}
