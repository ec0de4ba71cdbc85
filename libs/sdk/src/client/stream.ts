import { createParser } from 'eventsource-parser';
import type { SessionEvent } from '#contracts';
import { badResponse, overNetwork, send, Setback, type Call, type Gateway } from './gateway.js';
import { ANSWER_MILLIS } from './request.js';
import { Attempt, backOff } from './retry.js';

/** The gateway sends something every 15 s, so this much silence is a dead connection. */
const SILENCE_MILLIS = 45_000;

export interface StreamOptions {
  /** The `cursor` of the last event that was read. Without it, the stream starts from the beginning. */
  after?: string;
  /** Ends the iteration by throwing its reason. */
  signal?: AbortSignal;
  /** Is told when the connection is lost, and when it is back. */
  onConnection?: (connected: boolean) => void;
}

async function* readEvents(
  gateway: Gateway,
  body: NonNullable<Response['body']>,
  attempt: Attempt,
): AsyncGenerator<SessionEvent, undefined> {
  const parsed: SessionEvent[] = [];
  const parser = createParser({ onEvent: ({ data }) => parsed.push(JSON.parse(data) as SessionEvent) });
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (;;) {
    // Only the read is timed, so that a slow consumer is not taken for a silent gateway.
    const { done, value } = await attempt.within(SILENCE_MILLIS, overNetwork(gateway, reader.read()));
    if (done) return;
    parser.feed(value);
    yield* parsed.splice(0);
  }
}

/** The event that ends a task's stream. */
export const carriesTask = (event: SessionEvent): boolean => 'task' in event;

/** A submission takes its cursor only as a header. A caller's own cursor may be text that no header carries. */
function resumed(call: Call, after: string | undefined): Call {
  const headers = { ...call.headers, accept: 'text/event-stream' };
  if (call.method === 'GET' || after === undefined) return { ...call, headers, query: { after } };
  return { ...call, headers: { ...headers, 'last-event-id': after } };
}

/** Yields each event once, in order. After its first connection it reconnects for as long as it is read. */
export async function* stream(
  gateway: Gateway,
  call: Call,
  { after, signal, onConnection }: StreamOptions,
  isLast: (event: SessionEvent) => boolean,
): AsyncGenerator<SessionEvent, undefined> {
  let deadline = performance.now() + gateway.retryMillis;
  let lost = false;
  for (let tries = 0; ; tries++) {
    const attempt = new Attempt(signal);
    try {
      const response = await attempt.within(ANSWER_MILLIS, send(gateway, resumed(call, after), attempt.signal));
      if (!response.body) return; // 204: the cursor is already past the last event.
      if (!response.headers.get('content-type')?.startsWith('text/event-stream')) throw badResponse(gateway, response);
      deadline = Infinity;
      if (lost) onConnection?.(true);
      lost = false;
      for await (const event of readEvents(gateway, response.body, attempt)) {
        signal?.throwIfAborted();
        after = event.cursor;
        tries = 0;
        yield event;
        if (isLast(event)) return;
      }
      throw new Setback(badResponse(gateway, response));
    } catch (failure) {
      if (failure instanceof Setback && !lost && !signal?.aborted) onConnection?.(false);
      lost = true;
      await backOff(failure, tries, deadline, signal);
    } finally {
      attempt.close();
    }
  }
}
