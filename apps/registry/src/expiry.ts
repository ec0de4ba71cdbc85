import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { subjects } from '#contracts';
import { every, Mesh } from '#service';

/**
 * Takes silent workers offline. Silence counts only while they could have been heard, so when the registry, state or
 * NATS is down the directory stands still, and work goes on by it.
 */
@Injectable()
export class Expiry implements OnApplicationBootstrap {
  /** Since when state has answered without a break, and when it last did. */
  private since = 0;
  private answered = -Infinity;

  constructor(private readonly mesh: Mesh) {}

  onApplicationBootstrap(): void {
    const { lease, signal, complain } = this.mesh;
    every(lease / 6, signal, () => this.expire(), complain);
  }

  private async expire(): Promise<void> {
    const { bus, lease } = this.mesh;
    await bus.state('mesh', {});
    const now = performance.now();
    if (now - this.answered > lease / 2) this.since = now;
    this.answered = now;
    // Workers register three times in a lease.
    if (now - this.since < lease / 2) return;
    if (await bus.state('expireWorkers', {})) this.mesh.broadcast(subjects.directoryChanged);
  }
}
