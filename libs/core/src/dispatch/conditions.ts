import { keyText, parseDuration, queueOf, takesNewRuns } from '#contracts';
import type { ChannelKey, Directory, DirectoryEntry, PermitRequest, Rate, Suspension } from '#contracts';
import type { Turn } from './turn.js';

const forTenant = (tenant: string, key: ChannelKey): string => tenant + keyText(key);

/** What the directory says, at one time, of which turns can be offered and how fast. */
export class Conditions {
  /** When the first suspension ends. */
  readonly until: number = Infinity;
  private readonly online = new Map<string, DirectoryEntry>();
  /** The queues of versions that take no new runs, whether or not they have workers. */
  private readonly closed = new Set<string>();
  private readonly suspended = new Map<string, Suspension>();
  private readonly rates = new Map<string, Rate>();

  constructor(directories: Iterable<[tenant: string, directory: Directory]> = [], now: number = 0) {
    for (const [tenant, { agents, rates, suspensions }] of directories) {
      for (const agent of agents) {
        const queue = queueOf(tenant, agent.agent_id, agent.version, agent.environment);
        if (agent.online) this.online.set(queue, agent);
        if (!takesNewRuns({ ...agent, online: true })) this.closed.add(queue);
      }
      for (const rate of rates) this.rates.set(forTenant(tenant, rate), rate);
      for (const { key, until } of suspensions) {
        if (until !== null && until <= now) continue;
        this.suspended.set(forTenant(tenant, key), { key, until });
        this.until = Math.min(this.until, until ?? Infinity);
      }
    }
  }

  /** The same for two that allow the same turns at the same rates. */
  get digest(): string {
    const queues = [...this.online].map(([queue, agent]) => `${queue} ${String(takesNewRuns(agent))}`);
    return JSON.stringify([queues.sort(), [...this.suspended.keys()].sort(), [...this.rates]]);
  }

  slots(queue: string): number {
    return this.online.get(queue)?.slots ?? 0;
  }

  workers(queue: string): string[] {
    return this.online.get(queue)?.workers ?? [];
  }

  allow(turn: Turn): boolean {
    const agent = this.online.get(turn.queue);
    return agent !== undefined && (!turn.starts || takesNewRuns(agent)) && !this.suspensionOf(turn);
  }

  /** Whether a turn that is not allowed would be, if its agent were online. */
  lacksOnlyWorker(turn: Turn): boolean {
    return !(turn.starts && this.closed.has(turn.queue)) && !this.suspensionOf(turn);
  }

  /** A user's channel holds only new roots. A session's holds every turn. */
  suspensionOf({ tenant, paced, user, model, session_id, environment }: Turn): Suspension | undefined {
    if (this.suspended.size === 0) return undefined;
    const keys = [{ session_id }, { session_id, environment }, ...(paced ? [{ user }, { user, model }] : [])];
    return keys.map((key) => this.suspended.get(forTenant(tenant, key))).find(Boolean);
  }

  needsPermit(turn: Turn): boolean {
    return turn.paced === true && !turn.paid && this.buckets(turn).length > 0;
  }

  /** The rates that a new root counts against: its user's, and its user's for its model. */
  ratesOf({ tenant, user, model }: Turn): Rate[] {
    if (this.rates.size === 0) return [];
    return [{}, { model }].flatMap(
      (scope) =>
        this.rates.get(forTenant(tenant, { ...scope, user })) ?? this.rates.get(forTenant(tenant, scope)) ?? [],
    );
  }

  buckets(turn: Turn): PermitRequest['buckets'] {
    return this.ratesOf(turn).map(({ model, limit, per }) => ({
      name: keyText({ user: turn.user, model }),
      limit,
      millis: parseDuration(per),
    }));
  }
}
