import { Injectable } from '@nestjs/common';
import { subjects, type LiveEvents } from '#contracts';
import { Mesh } from '#service';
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

  private resync(affected: (key: string) => boolean): void {
    for (const [key, { listeners }] of this.sessions) {
      if (affected(key)) for (const listener of listeners) listener.missed();
    }
  }
}
