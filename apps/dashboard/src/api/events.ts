import { createParser } from 'eventsource-parser';
import type { SessionEvent } from '#contracts';
import { isTemporary, send, taskPath } from './http.js';

/** The gateway sends something every 10 s, so this much silence is a dead connection. */
const SILENCE_MILLIS = 30_000;
const PAUSE_MILLIS = 1500;

export interface Follower {
  /** Each event once, in order. */
  onEvents: (events: SessionEvent[]) => void;
  /** `done` is for as long as the task is settled, and all has been read. An error ends the following. */
  onState?: (state: StreamState) => void;
}

export type StreamState = 'live' | 'lost' | 'done' | Error;

export const pause = (millis: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, millis));

/** Follows a task's tree from a cursor, through restarts of the gateway and of the task. Gives what stops it. */
export function follow(taskId: string, after: string | undefined, { onEvents, onState }: Follower): () => void {
  let connection = new AbortController();

  async function read(closed: AbortSignal): Promise<StreamState> {
    const silent = new AbortController();
    const signal = AbortSignal.any([closed, silent.signal]);
    const { status, body } = await send({ path: taskPath(taskId, '/events'), query: { after }, signal });
    if (status === 204 || !body) return 'done';
    onState?.('live');
    const parsed: SessionEvent[] = [];
    const parser = createParser({ onEvent: ({ data }) => parsed.push(JSON.parse(data) as SessionEvent) });
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    for (let end: StreamState = 'lost'; ;) {
      const timer = setTimeout(() => silent.abort(), SILENCE_MILLIS);
      const { done, value } = await reader.read().finally(() => clearTimeout(timer));
      if (done || closed.aborted) return end;
      parser.feed(value);
      const last = parsed.at(-1);
      if (!last) continue;
      after = last.cursor;
      if ('task' in last) end = 'done';
      onEvents(parsed.splice(0));
    }
  }

  async function keepReading(closed: AbortSignal): Promise<void> {
    for (;;) {
      const state = await read(closed).catch((error: unknown) => (isTemporary(error) ? 'lost' : (error as Error)));
      if (closed.aborted) return;
      onState?.(state);
      if (state instanceof Error) return;
      // The jitter keeps pages that lost the same gateway from coming back all at once.
      await pause(PAUSE_MILLIS * (0.5 + Math.random()));
    }
  }

  // A browser has six connections to an origin for all its tabs, so a hidden tab gives its own back.
  function connect(): void {
    connection.abort();
    connection = new AbortController();
    if (!document.hidden) void keepReading(connection.signal);
  }

  connect();
  document.addEventListener('visibilitychange', connect);
  return () => {
    document.removeEventListener('visibilitychange', connect);
    connection.abort();
  };
}
