import type { ServerResponse } from 'node:http';
import { Injectable } from '@nestjs/common';
import { Refusal, subjects, type EventRecord, type LiveEvents } from '#contracts';
import { Mesh } from '#service';
import { Backend } from '../backend.js';
import { Listener } from './listener.js';

const MAX_LISTENERS = 50_000;

/** Live events. All readers of a session share one plain subscription, which goes when the last of them does. */
@Injectable()
export class Feed {
  private readonly sessions = new Map<string, { listeners: Set<Listener>; unsubscribe: () => void }>();
  private count = 0;

  constructor(
    private readonly mesh: Mesh,
    backend: Backend,
  ) {
    mesh.on('reconnect', () => this.resync(() => true));
    mesh.listen(subjects.resync, (partition: number) => this.resync((key) => backend.mayBeIn(partition, key)));
  }

  /** To be called before a request that will listen has changed anything. */
  assertRoom(): void {
    if (this.count >= MAX_LISTENERS) throw new Refusal('busy', 'The gateway has too many open streams and waits');
  }

  /** Listens until the response closes. */
  listen(key: string, response: ServerResponse, matters: (event: EventRecord) => boolean = () => true): Listener {
    const session = this.sessions.get(key) ?? this.subscribe(key);
    const listener = new Listener(matters, () => {
      this.count -= 1;
      session.listeners.delete(listener);
      if (session.listeners.size > 0) return;
      session.unsubscribe();
      this.sessions.delete(key);
    });
    this.count += 1;
    session.listeners.add(listener);
    if (response.closed) listener.close();
    else response.once('close', listener.close);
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
