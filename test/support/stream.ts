import { EventSourceParserStream, type EventSourceMessage } from 'eventsource-parser/stream';
import type { SessionEvent } from '#contracts';

/** Server-sent events over one connection. It never reconnects. */
export class Stream {
  private readonly messages: ReadableStreamDefaultReader<EventSourceMessage>;

  constructor(readonly response: Response) {
    if (response.status !== 200 || !response.body) throw new Error(`${response.url} answered ${response.status}`);
    const text = response.body.pipeThrough(new TextDecoderStream());
    this.messages = text.pipeThrough(new EventSourceParserStream()).getReader();
  }

  /** Reads up to and including the event that matches. */
  async through(isLast: (event: SessionEvent) => boolean): Promise<SessionEvent[]> {
    const events: SessionEvent[] = [];
    for (let event = await this.next(); event; event = await this.next()) {
      events.push(event);
      if (isLast(event)) return events;
    }
    throw new Error(`The stream ended early, after ${JSON.stringify(events.at(-1))}`);
  }

  /** Reads until the gateway ends the stream. */
  async rest(): Promise<SessionEvent[]> {
    const events: SessionEvent[] = [];
    for (let event = await this.next(); event; event = await this.next()) events.push(event);
    return events;
  }

  close(): Promise<void> {
    return this.messages.cancel();
  }

  private async next(): Promise<SessionEvent | undefined> {
    const { value } = await this.messages.read();
    if (!value) return undefined;
    const event = JSON.parse(value.data) as SessionEvent;
    if (value.id !== event.cursor) throw new Error(`An event's id is not its cursor: ${JSON.stringify(value)}`);
    return event;
  }
}

export const textsOf = (events: SessionEvent[]): string[] =>
  events.flatMap((event) => (event.type === 'output' ? [event.text] : []));

export const typesOf = (events: SessionEvent[], { task_id }: { task_id: string }): string[] =>
  events.filter((event) => event.task_id === task_id).map(({ type }) => type);

/** Matches one kind of event of one task. */
export const is =
  ({ task_id }: { task_id: string }, type: SessionEvent['type']) =>
  (event: SessionEvent): boolean =>
    event.task_id === task_id && event.type === type;
