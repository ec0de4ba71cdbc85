import { Injectable } from '@nestjs/common';
import { partitionOf, range, subjects, type LiveEvents } from '#contracts';
import { channelMetrics, Mesh, onScrape } from '#service';
import { Backend } from '../backend.js';
import type { Hold } from './holds.js';
import { Listener, type Matters } from './listener.js';

interface Subscription {
  key: string;
  listeners: Set<Listener>;
  unsubscribe: () => void;
}

/** Live events. All readers of a session share one plain subscription, which goes when the last of them does. */
@Injectable()
export class Feed {
  /** By subject. */
  private readonly subscriptions = new Map<string, Subscription>();

  constructor(
    private readonly mesh: Mesh,
    backend: Backend,
  ) {
    mesh.on('reconnect', () => this.resync(() => true));
    mesh.listen(subjects.resync, (partition: number) => this.resync((key) => backend.mayBeIn(partition, key)));
    onScrape(() => this.sample());
  }

  /** Listens until the hold ends. */
  listen(key: string, hold: Hold, matters: Matters = () => true, kind: 'milestone' | '*' = '*'): Listener {
    const subject = subjects.events(key, kind);
    const session = this.subscriptions.get(subject) ?? this.subscribe(key, subject);
    const listener = new Listener(matters, () => {
      session.listeners.delete(listener);
      if (session.listeners.size > 0) return;
      session.unsubscribe();
      this.subscriptions.delete(subject);
    });
    session.listeners.add(listener);
    if (hold.ended) listener.close();
    else hold.onEnd = listener.close;
    return listener;
  }

  private subscribe(key: string, subject: string): Subscription {
    const listeners = new Set<Listener>();
    const unsubscribe = this.mesh.listen(subject, (live: LiveEvents) => {
      for (const listener of listeners) listener.hear(live);
    });
    const subscription = { key, listeners, unsubscribe };
    this.subscriptions.set(subject, subscription);
    return subscription;
  }

  private sample(): void {
    const { partitions = 0 } = this.mesh;
    const count = (partition: number, by: number): void =>
      channelMetrics.channels.inc({ class: 'events', partition, state: 'live' }, by);
    if (partitions === 0) return;
    for (const partition of range(0, partitions - 1)) count(partition, 0);
    const keys = new Set([...this.subscriptions.values()].map(({ key }) => key));
    for (const key of keys) count(partitionOf(key, partitions), 1);
  }

  private resync(affected: (key: string) => boolean): void {
    for (const { key, listeners } of this.subscriptions.values()) {
      if (affected(key)) for (const listener of listeners) listener.missed();
    }
  }
}
