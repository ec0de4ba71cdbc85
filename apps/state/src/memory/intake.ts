import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { z } from 'zod';
import { index, MEMORY_SCOPES, range, Refusal, type MemoryFiling } from '#contracts';
import { batched, Mesh } from '#service';
import { keys } from '../keys.js';
import { Store } from '../store.js';
import { newId, type Draft } from './draft.js';
import type { TeamRef } from './keys.js';
import { Memories } from './memories.js';
import { decideFiling } from './rules.js';

const PAGE = 100;
/** Keeps the indexes short while nobody uses memory. */
const INTERVAL = 5000;

const filingSchema: z.ZodType<MemoryFiling> = z.object({
  at: z.int().min(0).max(1e14),
  event: z.enum(['verified', 'withdrawn']),
  proposal_id: z.string(),
  tenant: z.string(),
  team: z.string(),
  user: z.string(),
  session_id: z.string(),
  task_id: z.string(),
  agent_id: z.string(),
  version: z.number(),
  confidence: z.number().nullable(),
  accepted_by: z.string(),
  text: z.string(),
  scope: z.enum(MEMORY_SCOPES).optional(),
  expires_in: z.string().optional(),
  replaces: z.string().optional(),
});

const receiptOf = ({ event, proposal_id }: MemoryFiling): string => `${event} ${proposal_id}`;

/**
 * Moves filings from the partitions' indexes into their teams' memories. The two lie in different hash slots, so a
 * filing is stored with a receipt and removed afterwards, and whoever meets it again only removes it.
 */
@Injectable()
export class Intake implements OnApplicationBootstrap, OnModuleDestroy {
  private timer?: NodeJS.Timeout;
  /** A pass that is under way may have missed a caller's filing, so those who come meanwhile share the next. */
  private readonly nextPass = batched(async (callers: null[]) => {
    while (await this.takePage());
    return callers;
  });

  constructor(
    private readonly store: Store,
    private readonly memories: Memories,
    private readonly mesh: Mesh,
  ) {}

  onApplicationBootstrap(): void {
    this.timer = setInterval(() => {
      if (this.store.isConnected) this.catchUp().catch(this.mesh.complain);
    }, INTERVAL);
  }

  onModuleDestroy(): void {
    clearInterval(this.timer);
  }

  /** Resolves once every filing that was committed before the call is in its team's memory. */
  async catchUp(): Promise<void> {
    await this.nextPass(null);
  }

  /** Takes the oldest filings of all partitions, and answers whether there may be more. */
  private async takePage(): Promise<boolean> {
    const { redis, partitions } = this.store;
    const heads = range(0, partitions - 1).map(async (partition) => {
      const key = keys.index(partition, index.memory);
      return (await redis.zrangebylex(key, '-', '+', 'LIMIT', 0, PAGE)).map((member) => ({ key, member }));
    });
    const page = (await Promise.all(heads))
      .flat()
      .sort((a, b) => (a.member < b.member ? -1 : 1))
      .slice(0, PAGE);

    const filings = page.flatMap(({ member }) => this.parse(member));
    const teams = new Map(filings.map(({ tenant, team }) => [JSON.stringify([tenant, team]), { tenant, team }]));
    const take = (): Promise<unknown> => Promise.all([...teams.values()].map((team) => this.takeFor(team, filings)));
    // In a cluster the memory is on another node, which may fail over alone.
    if (teams.size > 0) await this.store.replicas.confirmed(take);
    await Promise.all(page.map(({ key, member }) => redis.zrem(key, member)));
    return page.length === PAGE;
  }

  private takeFor({ tenant, team }: TeamRef, filings: MemoryFiling[]): Promise<void> {
    const own = filings.filter((filing) => filing.tenant === tenant && filing.team === team);
    return this.memories.open({ tenant, team }, own.map(receiptOf), (draft) => {
      for (const filing of own) this.take(draft, filing);
    });
  }

  // What cannot be read or taken is dropped, as it would hold up every filing behind it.

  private parse(member: string): MemoryFiling[] {
    try {
      return [filingSchema.parse(JSON.parse(member))];
    } catch (error) {
      this.mesh.log.warn({ err: error }, 'Dropped a filing for team memory that cannot be read');
      return [];
    }
  }

  private take(draft: Draft, filing: MemoryFiling): void {
    if (draft.receipt(receiptOf(filing))) return;
    draft.putReceipt(receiptOf(filing));
    try {
      const change = decideFiling(draft.entries, filing, newId());
      if (change) draft.apply(change);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const { team, task_id, session_id } = filing;
      this.mesh.log.warn({ team, task_id, session_id, err: error }, 'Dropped a proposal for team memory');
    }
  }
}
