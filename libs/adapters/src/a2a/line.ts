import { addAbortListener } from 'node:events';
import { Role, type Message, type StreamResponse, type Task } from '@a2a-js/sdk';
import { within } from '../outside/timeout.js';
import type { Remote } from './remote.js';

/** How long a send may go on after a cancel. Without its answer there is no id, and no way to end the work. */
const LINGER = 5000;

export type Way = 'blocking' | 'streaming' | 'polling';
export type Heard = NonNullable<StreamResponse['payload']>;
export type Outgoing = Pick<Message, 'messageId' | 'parts' | 'metadata'> &
  Partial<Pick<Message, 'taskId' | 'contextId'>>;

/** One run's connection. A stream stays open from one step to the next, so that nothing on it is missed. */
export class Line {
  private closer = new AbortController();
  private events?: AsyncGenerator<StreamResponse, void>;

  constructor(
    private readonly remote: Remote,
    private readonly signal: AbortSignal,
  ) {}

  /** Resolves to the first thing that the remote says. */
  async send(outgoing: Outgoing, way: Way, timeout: string): Promise<Heard> {
    const { remote } = this;
    const { client } = await remote.connect(this.signal);
    const message = {
      role: Role.ROLE_USER,
      taskId: '',
      contextId: '',
      extensions: [],
      referenceTaskIds: [],
      ...outgoing,
    };
    const configuration = {
      returnImmediately: way === 'polling',
      acceptedOutputModes: [],
      taskPushNotificationConfig: undefined,
    };
    const request = { tenant: '', message, configuration, metadata: undefined };
    // Not yet the line's own, which is closed as soon as the run is over.
    const closer = new AbortController();
    let events: Line['events'];
    const options = { signal: closer.signal, serviceParameters: { 'Idempotency-Key': message.messageId } };
    const first = async (): Promise<Heard | undefined> => {
      if (way !== 'streaming') return heardIn(await client.sendMessage(request, options));
      events = client.sendMessageStream(request, options);
      return (await events.next()).value?.payload;
    };
    this.signal.throwIfAborted();
    const lingering = addAbortListener(this.signal, () => setTimeout(() => closer.abort(), LINGER).unref());
    const heard = await within(timeout, remote.name, undefined, (late) => {
      addAbortListener(late, () => closer.abort());
      const method = way === 'streaming' ? 'SendStreamingMessage' : 'SendMessage';
      return remote
        .call(method, { task: message.taskId, message: message.messageId }, first)
        .catch((error: unknown) => Promise.reject(remote.explain(error)));
    }).finally(() => lingering[Symbol.dispose]());
    this.close();
    this.closer = closer;
    this.events = events;
    if (this.signal.aborted) this.close();
    if (!heard) throw remote.malformed('its stream began with neither a task nor a message');
    return heard;
  }

  /** What the remote says of a task for so long. A stream that fails just ends, as the task can be asked for. */
  async *listen(id: string, millis: number): AsyncGenerator<Heard> {
    const { closer } = this;
    const timer = setTimeout(() => closer.abort(), millis);
    const onAbort = addAbortListener(this.signal, () => closer.abort());
    try {
      let { events } = this;
      if (!events) {
        const { signal } = closer;
        const stream = (await this.remote.connect(signal)).client.resubscribeTask({ tenant: '', id }, { signal });
        const { value } = await this.remote.call('SubscribeToTask', { task: id }, () => stream.next());
        if (value?.payload) yield value.payload;
        events = stream;
      }
      for await (const { payload } of events) if (payload) yield payload;
    } catch {
      return;
    } finally {
      clearTimeout(timer);
      onAbort[Symbol.dispose]();
      this.close();
    }
  }

  close(): void {
    this.closer.abort();
    this.closer = new AbortController();
    this.events = undefined;
  }
}

const heardIn = (value: Task | Message): Heard =>
  'messageId' in value ? { $case: 'message', value } : { $case: 'task', value };
