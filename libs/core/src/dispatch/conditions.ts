import { keyText, parseDuration, queueOf, takesNewRuns } from '#contracts';
import type { ChannelKey, Directory, DirectoryEntry, PermitRequest, Rate } from '#contracts';
import type { Turn } from './turn.js';

const forTenant = (tenant: string, key: ChannelKey): string => tenant + keyText(key);

/** What the directory says, at one time, of which turns can be offered and how fast. */
export class Conditions {
  /** When the first suspension ends. */
  readonly until: number = Infinity;
  private readonly online = new Map<string, DirectoryEntry>();
  private readonly suspended = new Set<string>();
  private readonly rates = new Map<string, Rate>();

  constructor(directories: Iterable<[tenant: string, directory: Directory]> = [], now: number = 0) {
    for (const [tenant, { agents, rates, suspensions }] of directories) {
      for (const agent of agents) {
        if (agent.online) this.online.set(queueOf(tenant, agent.agent_id, agent.version, agent.environment), agent);
      }
      for (const rate of rates) this.rates.set(forTenant(tenant, rate), rate);
      for (const { key, until } of suspensions) {
        if (until !== null && until <= now) continue;
        this.suspended.add(forTenant(tenant, key));
        this.until = Math.min(this.until, until ?? Infinity);
      }
    }
  }

  /** The same for two that allow the same turns at the same rates. */
  get digest(): string {
    const queues = [...this.online].map(([queue, agent]) => `${queue} ${String(takesNewRuns(agent))}`);
    return JSON.stringify([queues.sort(), [...this.suspended].sort(), [...this.rates]]);
  }

  slots(queue: string): number {
    return this.online.get(queue)?.slots ?? 0;
  }

  workers(queue: string): string[] {
    return this.online.get(queue)?.workers ?? [];
  }

  /** A user's channel holds only new roots. A session's holds every turn. */
  allow({ queue, tenant, paced, starts, user, model, session_id, environment }: Turn): boolean {
    const agent = this.online.get(queue);
    if (!agent || (starts && !takesNewRuns(agent))) return false;
    if (this.suspended.size === 0) return true;
    const keys = [{ session_id }, { session_id, environment }, ...(paced ? [{ user }, { user, model }] : [])];
    return !keys.some((key) => this.suspended.has(forTenant(tenant, key)));
  }

  needsPermit(turn: Turn): boolean {
    return turn.paced === true && !turn.paid && this.buckets(turn).length > 0;
  }

  /** The rates that a new root counts against: its user's, and its user's for its model. */
  buckets({ tenant, user, model }: Turn): PermitRequest['buckets'] {
    if (this.rates.size === 0) return [];
    return [{}, { model }].flatMap((scope) => {
      const own = { ...scope, user };
      const rate = this.rates.get(forTenant(tenant, own)) ?? this.rates.get(forTenant(tenant, scope));
      return rate ? { name: keyText(own), limit: rate.limit, millis: parseDuration(rate.per) } : [];
    });
  }
}
