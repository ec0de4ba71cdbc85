import type * as A2a from '@a2a-js/sdk';
import { TaskNotCancelableError, TaskNotFoundError } from '@a2a-js/sdk/errors';
import type { A2ARequestHandler } from '@a2a-js/sdk/server';
import { isAtRest, isSettled, MAX_NAME_LENGTH, Refusal, rootOf, sessionKeyOf } from '#contracts';
import type { EventRecord, Overview, PushConfig } from '#contracts';
import { news, note } from '#telemetry/tracing';
import type { Hold } from '../events/holds.js';
import { invalidToken } from '../http/auth.js';
import { overviewOf, whileHeld, type Call } from './call.js';
import { cardOf } from './card.js';
import { listTasks } from './listing.js';
import { begin, follow, messageIn } from './sending.js';
import { isInterrupted, standingIn, statusOf } from './status.js';
import { resumePlace, Updates, type Place, type Update } from './updates.js';
import { viewOf } from './view.js';

type Webhook = A2a.TaskPushNotificationConfig;
type Stream = AsyncGenerator<A2a.StreamResponse, void, undefined>;

const webhookOf = (taskId: string, { id, url, token = '', authentication }: PushConfig): Webhook => ({
  tenant: '',
  taskId,
  id,
  url,
  token,
  authentication: authentication && { credentials: '', ...authentication },
});

function lengthIn({ historyLength }: { historyLength?: number } = {}): number | undefined {
  if (historyLength === undefined || historyLength >= 0) return historyLength;
  throw new Refusal('invalid_request', 'historyLength must be a whole number from 0');
}

/** A2A's methods, for one request. Every fact is the mesh's. */
export class Handler implements A2ARequestHandler {
  /** Of the payload that a stream gave last. The SDK has no place for it. */
  eventId = '';

  /** `opened` is told once a stream can no longer be refused. A resumed one may have nothing to send for long. */
  constructor(
    private readonly call: Call,
    private readonly opened: () => void = () => undefined,
  ) {}

  getAgentCard(): Promise<A2a.AgentCard> {
    return cardOf(this.call);
  }

  /** The card is behind the token already, so it has nothing to add. */
  getAuthenticatedExtendedAgentCard(): Promise<A2a.AgentCard> {
    return cardOf(this.call);
  }

  async sendMessage(request: A2a.SendMessageRequest): Promise<A2a.Message | A2a.Task> {
    const { call } = this;
    const historyLength = lengthIn(request.configuration);
    const hold = request.configuration?.returnImmediately ? undefined : call.holds.take(call.reply);
    const { id, before } = await this.send(request);
    const overview = await (hold ? this.rested(id, hold) : overviewOf(call, id));
    const view = await whileHeld(hold, () => viewOf(call, overview, { historyLength }));
    return hold && view.reply && !before ? view.reply : view;
  }

  async *sendMessageStream(request: A2a.SendMessageRequest): Stream {
    const { call } = this;
    const historyLength = lengthIn(request.configuration);
    const hold = call.holds.take(call.reply);
    const { id, before } = await this.send(request);
    const overview = await whileHeld(hold, () => overviewOf(call, id));
    const [updates, place] = [new Updates(call, hold, overview, true), resumePlace(call, overview)];
    if (place) yield* this.resumed(overview, updates, place);
    else if (!before) yield* this.numbered(updates.fromStart(historyLength));
    else if (isSettled(before.task.state)) yield* this.numbered(updates.fromNow(historyLength));
    else yield* this.numbered(updates.since(before, historyLength));
  }

  async *resubscribe({ id }: A2a.SubscribeToTaskRequest): Stream {
    const { call } = this;
    const hold = call.holds.take(call.reply);
    const overview = await overviewOf(call, id);
    const [updates, place] = [new Updates(call, hold, overview, false), resumePlace(call, overview)];
    if (place) yield* this.resumed(overview, updates, place);
    else if (isSettled(overview.task.state)) throw hasEnded(id);
    else yield* this.numbered(updates.fromNow());
  }

  async getTask(request: A2a.GetTaskRequest): Promise<A2a.Task> {
    const historyLength = lengthIn(request);
    return viewOf(this.call, await overviewOf(this.call, request.id), { historyLength });
  }

  async listTasks(request: A2a.ListTasksRequest): Promise<A2a.ListTasksResponse> {
    return listTasks(this.call, { ...request, historyLength: lengthIn(request) });
  }

  async cancelTask({ id }: A2a.CancelTaskRequest): Promise<A2a.Task> {
    const { call } = this;
    await this.assertWriter('task.cancel');
    await overviewOf(call, id);
    await call.tasks.move(call.by, id, { type: 'cancel' }).catch((error: unknown) => {
      throw error instanceof Refusal && error.code === 'forbidden_move'
        ? new TaskNotCancelableError(error.message)
        : error;
    });
    return viewOf(call, await overviewOf(call, id));
  }

  async createTaskPushNotificationConfig(given: Webhook): Promise<Webhook> {
    const { call } = this;
    await this.assertWriter('push.put');
    await overviewOf(call, given.taskId);
    const config = await this.checked(given);
    await call.pushes.put(call.me, given.taskId, config);
    return webhookOf(given.taskId, config);
  }

  /** In 0.3 the id may be left out. */
  async getTaskPushNotificationConfig({ taskId, id }: A2a.GetTaskPushNotificationConfigRequest): Promise<Webhook> {
    const { configs } = await this.listTaskPushNotificationConfigs({ taskId });
    const found = configs.find((one) => one.id === (id || one.id));
    if (!found) throw new TaskNotFoundError(`Task ${taskId} has no push config ${JSON.stringify(id)}`);
    return found;
  }

  async listTaskPushNotificationConfigs({
    taskId,
  }: {
    taskId: string;
  }): Promise<A2a.ListTaskPushNotificationConfigsResponse> {
    const { call } = this;
    await overviewOf(call, taskId);
    return {
      configs: (await call.pushes.list(call.me, taskId)).map((one) => webhookOf(taskId, one)),
      nextPageToken: '',
    };
  }

  async deleteTaskPushNotificationConfig({ taskId, id }: A2a.DeleteTaskPushNotificationConfigRequest): Promise<void> {
    const { call } = this;
    await this.assertWriter('push.remove');
    await overviewOf(call, taskId);
    // In 0.3 nothing has checked it.
    if (typeof id !== 'string') throw new Refusal('invalid_request', 'pushNotificationConfigId must be given');
    // No config has a longer one.
    if (id.length <= MAX_NAME_LENGTH) await call.pushes.remove(call.me, taskId, id);
  }

  /** `before` is the task that the message found, if it names one. A bad webhook is refused before anything changes. */
  private async send(request: A2a.SendMessageRequest): Promise<{ id: string; before?: Overview }> {
    const { call } = this;
    await this.assertWriter(request.message?.taskId ? 'task.message' : 'task.create');
    const message = messageIn(request);
    note(() => news.a2aMessage(message.messageId));
    const given = request.configuration?.taskPushNotificationConfig;
    // Under one id, so that a repeated send does not add a second.
    const config = given && (await this.checked({ ...given, id: given.id || 'default' }));
    const before = message.taskId ? await overviewOf(call, message.taskId) : undefined;
    if (before) await follow(call, message, before);
    const id = before ? message.taskId : await begin(call, message);
    if (config)
      await call.pushes.put(call.me, id, config).catch((error: unknown) => {
        if (!(error instanceof Refusal)) throw error;
        throw new Refusal(error.code, `Task ${id} has the message, but not its push config: ${error.message}`);
      });
    return { id, before };
  }

  private async checked({ id, url, token, authentication }: Webhook): Promise<PushConfig> {
    const { pushes, version, base } = this.call;
    return { ...(await pushes.check({ id, url, token, authentication, version })), base };
  }

  /** The task once it has ended or is interrupted. It listens before it looks, so that nothing passes unseen. */
  private async rested(id: string, hold: Hold): Promise<Overview> {
    const matters = (event: EventRecord): boolean =>
      event.type === 'question.asked'
        ? rootOf(event.task_id) === id
        : 'state' in event && event.task_id === id && isAtRest(event.state);
    const listener = this.call.feed.listen(sessionKeyOf(id), hold, matters, 'milestone');
    for (;;) {
      const overview = await whileHeld(hold, () => overviewOf(this.call, id));
      if (isSettled(overview.task.state) || isInterrupted(statusOf(standingIn(overview))) || listener.closed)
        return overview;
      await listener.next();
      if (hold.ended === 'token') throw invalidToken();
    }
  }

  private resumed({ task, event }: Overview, updates: Updates, place: Place): Stream {
    const isPast = place.seq > event || (place.seq === event && place.nth === undefined);
    if (isSettled(task.state) && isPast) throw hasEnded(task.task_id);
    return this.numbered(updates.from(place));
  }

  private async *numbered(updates: AsyncIterable<Update>): Stream {
    this.opened();
    for await (const { id, payload } of updates) {
      this.eventId = id;
      yield payload;
    }
  }

  private assertWriter(action: string): Promise<void> {
    const { trail, by, name } = this.call;
    return trail.assertWriter(by, action, name);
  }
}

const hasEnded = (id: string): Refusal => new Refusal('forbidden_move', `Task ${id} has ended. Read it with GetTask.`);
