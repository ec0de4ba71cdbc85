import { Injectable } from '@nestjs/common';
import { partitionOf, range, subjects, type LiveEvents } from '#contracts';
import { channelMetrics, Mesh, onScrape } from '#service';
import { Backend } from '../backend.js';
import type { Hold } from './holds.js';
import { Listener, type Matters } from './listener.js';

/** Live events. All readers of a session share one plain subscription, which goes when the last of them does. */
@Injectable()
export class Feed {
  private readonly sessions = new Map<string, { listeners: Set<Listener>; unsubscribe: () => void }>();

  constructor(
    private readonly mesh: Mesh,
    backend: Backend,
  ) {
    mesh.on('reconnect', () => this.resync(() => true));
    mesh.listen(subjects.resync, (partition: number) => this.resync((key) => backend.mayBeIn(partition, key)));
    onScrape(() => this.sample());
  }

  /** Listens until the hold ends. */
  listen(key: string, hold: Hold, matters: Matters = () => true): Listener {
    const session = this.sessions.get(key) ?? this.subscribe(key);
    const listener = new Listener(matters, () => {
      session.listeners.delete(listener);
      if (session.listeners.size > 0) return;
      session.unsubscribe();
      this.sessions.delete(key);
    });
    session.listeners.add(listener);
    if (hold.ended) listener.close();
    else hold.onEnd = listener.close;
    return listener;
  }

  private subscribe(key: string): { listeners: Set<Listener>; unsubscribe: () => void } {
    const listeners = new Set<Listener>();
    const unsubscribe = this.mesh.listen(subjects.events(key), (live: LiveEvents) => {
      for (const listener of listeners) listener.hear(live);
    });
    this.sessions.set(key, { listeners, unsubscribe });
    return { listeners, unsubscribe };
  }

  private sample(): void {
    const { partitions = 0 } = this.mesh;
    const count = (partition: number, by: number): void =>
      channelMetrics.channels.inc({ class: 'events', partition, state: 'live' }, by);
    if (partitions === 0) return;
    for (const partition of range(0, partitions - 1)) count(partition, 0);
    for (const key of this.sessions.keys()) count(partitionOf(key, partitions), 1);
  }

  private resync(affected: (key: string) => boolean): void {
    for (const [key, { listeners }] of this.sessions) {
      if (affected(key)) for (const listener of listeners) listener.missed();
    }
  }
}
