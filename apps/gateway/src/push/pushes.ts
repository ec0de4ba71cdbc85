import { randomUUID } from 'node:crypto';
import { Refusal, USER } from '#contracts';
import type { Bearer, Me, PushConfig } from '#contracts';
import { checked, pause } from '#service';
import type { Trail } from '../audit-trail/index.js';
import type { Backend } from '../backend.js';
import { givenConfig } from './config.js';
import { addressesOf, type Allowed } from './guard.js';

const LOOKUP_PATIENCE = 2000;

const bearer = ({ tenant, user, role }: Me): Bearer => ({ tenant, user, role });

/** What callers can do with their own webhooks. Their role is checked at the door. */
export class Pushes {
  constructor(
    private readonly backend: Backend,
    private readonly trail: Trail,
    private readonly allowed: Allowed,
  ) {}

  /** Stores nothing, so that a bad config can be refused before its task is made. */
  async check(given: Omit<PushConfig, 'id' | 'base'> & { id?: string }): Promise<Omit<PushConfig, 'base'>> {
    const { id = randomUUID(), ...config } = checked(givenConfig, given);
    // A name that does not resolve now may later, and each connection is checked again.
    await Promise.race([addressesOf(this.allowed, new URL(config.url).hostname), pause(LOOKUP_PATIENCE)]).catch(
      (error: unknown) => {
        if (error instanceof Refusal) throw error;
      },
    );
    return { id, ...config };
  }

  /** Takes what `check` gave. The webhook is told at once how the task stands. */
  async put(me: Me, task_id: string, config: PushConfig): Promise<void> {
    await this.backend.state('putPush', { by: bearer(me), token_id: me.token_id, task_id, config });
    await this.record(me, 'push.put', task_id, new URL(config.url).origin);
  }

  list(me: Me, task_id: string): Promise<PushConfig[]> {
    return this.backend.state('pushConfigs', { by: bearer(me), task_id });
  }

  async remove(me: Me, task_id: string, id: string): Promise<void> {
    if (await this.backend.state('removePush', { by: bearer(me), task_id, id }))
      await this.record(me, 'push.remove', task_id);
  }

  private record({ tenant, user }: Me, action: string, target: string, detail?: string): Promise<void> {
    const act = { at: Date.now(), actor: USER + user, action, target, detail };
    return this.trail.record(tenant, 'changes', { ...act, outcome: 'done' });
  }
}
