import { hash } from 'node:crypto';
import { Refusal, USER } from '#contracts';
import type { Delivery, PushOutcome } from '#contracts';
import { batched, type Mesh } from '#service';
import type { About } from '#telemetry';
import { notificationsOf } from '../a2a/notifications.js';
import type { Trail } from '../audit-trail/index.js';
import type { Backend } from '../backend.js';
import type { GatewaySettings } from '../settings.js';
import { WebhookCaller, type Body } from './caller.js';
import { retryAfter } from './schedule.js';

/** One part of how a task stands. It is news for as long as the webhook has not acknowledged its key. */
export interface Notification {
  key: string;
  render: () => Promise<Body>;
}

const digestOf = ({ key }: Notification): string => hash('sha256', key, 'base64url').slice(0, 12);

/** No second try would change these, and an artifact that cannot be sent must not hold up the status after it. */
const HOPELESS = ['http_413', 'artifact_missing', 'artifact_damaged'];

/** A task that cannot be read fails as a notification does, and so is given up in the end. */
function unreadable(error: unknown): Notification[] {
  if (error instanceof Refusal && error.temporary) throw error;
  return [{ key: 'unreadable', render: () => Promise.reject(error as Error) }];
}

/** Takes one webhook one notification further. */
export class Courier {
  private readonly caller: WebhookCaller;
  private readonly isInForce = batched((ids: string[]) => this.backend.state('tokensInForce', ids));

  constructor(
    private readonly mesh: Mesh,
    private readonly backend: Backend,
    private readonly trail: Trail,
    private readonly settings: GatewaySettings,
  ) {
    this.caller = new WebhookCaller(settings.HANDBRAIN_PUSH_ALLOW, mesh.signal);
  }

  async deliver(given: Delivery): Promise<PushOutcome> {
    const { by, token_id, task_id, config, progress } = given;
    const snapshot = await this.backend.state('overview', { by, task_id });
    const delivery = { ...given, session_id: snapshot?.task.session_id };
    if (!snapshot || (token_id !== null && !(await this.isInForce(token_id)))) {
      await this.giveUp(delivery, snapshot ? 'unauthorized' : 'not_found');
      return { remove: true };
    }

    const all = await notificationsOf(this.backend, delivery, snapshot).catch(unreadable);
    const known = new Set(progress.told);
    // What no longer holds is forgotten, so that it is news when it holds again.
    const told = all.map(digestOf).filter((digest) => known.has(digest));
    const [next, more] = all.filter((one) => !known.has(digestOf(one)));
    if (!next) return { progress: { told } };

    const cause = await next.render().then((body) => this.caller.call(config, body), this.unrendered(delivery));
    const isHopeless = cause !== undefined && HOPELESS.includes(cause);
    if (isHopeless) await this.giveUp(delivery, cause);
    if (cause === undefined || isHopeless) return { progress: { told: [...told, digestOf(next)] }, wait: more && 0 };
    this.mesh.signal.throwIfAborted();

    const patience = this.settings.HANDBRAIN_PUSH_RETRY_FOR;
    const retry = retryAfter({ ...progress, told }, { now: Date.now(), patience, chance: Math.random() });
    if (retry && !progress.failing)
      this.mesh.log.warn(about(delivery, cause), 'A webhook failed, and will be tried again');
    if (retry) return retry;
    await this.giveUp(delivery, cause);
    return { progress: { told: all.map(digestOf) } };
  }

  private unrendered({ task_id, session_id }: About): (error: unknown) => string {
    return (error) => {
      this.mesh.complain(error, { task_id, session_id });
      return error instanceof Refusal ? error.code : 'internal';
    };
  }

  private giveUp(delivery: Delivery & About, cause: string): Promise<void> {
    const { tenant, task_id: target, webhook: detail } = about(delivery, cause);
    this.mesh.log.warn(about(delivery, cause), 'Gave up on a push notification');
    const act = { at: Date.now(), actor: USER + delivery.by.user, action: 'push.deliver', target, detail };
    return this.trail.record(tenant, 'refusals', { ...act, outcome: 'refused', code: cause });
  }
}

/** A webhook's path or query may be its secret. */
function about(
  { by, task_id, session_id, config }: Delivery & About,
  cause: string,
): Record<'tenant' | 'task_id' | 'webhook' | 'cause', string> & About {
  return { tenant: by.tenant, task_id, session_id, webhook: new URL(config.url).origin, cause };
}
