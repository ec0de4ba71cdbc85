import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { subjects, type Notice } from '#contracts';
import type { Turn } from '#execution';
import { Mesh } from '#service';

/** Keeps this worker's claims alive, and passes the runtime's news on to their turns. */
@Injectable()
export class Heartbeats implements OnApplicationShutdown {
  readonly turns = new Map<string, Turn>();
  private timer?: NodeJS.Timeout;
  private lease = 0;

  constructor(private readonly mesh: Mesh) {
    mesh.listen(subjects.notices(mesh.name), ({ type, turn_id }: Notice) => this.turns.get(turn_id)?.[type]());
    mesh.on('reconnect', () => this.beat());
  }

  /** The lease is the runtime's, whatever this process was told. */
  hold(turn: Turn): void {
    const { lease } = turn.grant;
    this.turns.set(turn.work.turn_id, turn);
    if (lease === this.lease) return;
    this.lease = lease;
    clearInterval(this.timer);
    this.timer = setInterval(() => this.beat(), lease / 4);
  }

  drop(turn: Turn): void {
    this.turns.delete(turn.work.turn_id);
  }

  onApplicationShutdown(): void {
    clearInterval(this.timer);
  }

  private beat(): void {
    const partitions = new Map<number, Turn[]>();
    for (const turn of this.turns.values()) {
      const { partition } = turn.work;
      partitions.set(partition, [...(partitions.get(partition) ?? []), turn]);
    }
    for (const [partition, turns] of partitions) this.renew(partition, turns).catch(this.mesh.complain);
  }

  private async renew(partition: number, turns: Turn[]): Promise<void> {
    const sent = performance.now();
    const ids = turns.map(({ work }) => work.turn_id);
    const ended = new Set(await this.mesh.bus.heartbeat(partition, ids));
    for (const turn of turns) {
      if (ended.has(turn.work.turn_id)) turn.revoke();
      else turn.renew(sent);
    }
  }
}
