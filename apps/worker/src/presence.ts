import { Inject, Injectable } from '@nestjs/common';
import type { RegistryApi } from '#contracts';
import { assertDeclarable } from '#contracts/schemas';
import type { ServedAgent } from '#execution';
import { every, gauge, Mesh, onScrape, POOL } from '#service';
import { OPTIONS, type WorkerOptions } from './options.js';

type Registered = ReturnType<RegistryApi['register']>;

/** How often a change of load is told, at most. */
const LOAD_EVERY = 500;

const slots = gauge('handbrain_worker_slots', 'How many turns this worker can run at once.', POOL);
const inUse = gauge('handbrain_worker_slots_in_use', 'How many turns this worker is running.', POOL);

/** Tells the registry, again and again, which agents this worker serves and how busy they are. */
@Injectable()
export class Presence {
  private readonly leaving = new AbortController();
  private readonly busy = new Map<ServedAgent, number>();
  private superseded: ServedAgent[] = [];
  private told = { load: '', at: 0 };
  private telling: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly mesh: Mesh,
    @Inject(OPTIONS) private readonly options: WorkerOptions,
  ) {}

  async join(): Promise<Registered> {
    const registered = await this.mesh.waitFor('the registry', () => this.register());
    onScrape(() => this.sample(registered.tenant));
    const tick = Math.min(LOAD_EVERY, registered.lease / 6);
    const renew = async (): Promise<void> => {
      const due = performance.now() + tick >= this.told.at + registered.lease / 3;
      if (due || this.load() !== this.told.load) await (this.telling = this.register());
    };
    every(tick, this.leaving.signal, renew, this.mesh.complain);
    return registered;
  }

  /** Declares one more agent, unless that would have all of them refused. */
  async add(agent: ServedAgent): Promise<void> {
    const { agents } = this.options;
    const { agent_id, version } = agent.declaration;
    this.leaving.signal.throwIfAborted();
    if (agents.some(({ declaration }) => declaration.agent_id === agent_id && declaration.version === version))
      throw new Error(`The files declare version ${version} of "${agent_id}" twice`);
    assertDeclarable([...agents, agent]);
    agents.push(agent);
    try {
      await (this.telling = this.register());
    } catch (error) {
      agents.splice(agents.indexOf(agent), 1);
      throw error;
    }
  }

  count(agent: ServedAgent, turns: 1 | -1): void {
    this.busy.set(agent, (this.busy.get(agent) ?? 0) + turns);
  }

  /** Whether the directory holds another worker's declaration of this version. It asks, as that may be news. */
  async isSuperseded(agent: ServedAgent): Promise<boolean> {
    if (!this.leaving.signal.aborted) await (this.telling = this.register()).catch(this.mesh.complain);
    return this.leaving.signal.aborted || this.superseded.includes(agent);
  }

  async leave(): Promise<void> {
    this.leaving.abort();
    // A renewal that came last would put it back online.
    await this.telling.catch(() => undefined);
    if (this.told.at > 0) await this.register(true).catch(this.mesh.complain);
  }

  private sample(tenant: string): void {
    for (const served of this.options.agents) {
      const { agent_id: agent, version } = served.declaration;
      const pool = { tenant, agent, version, environment: this.options.environment };
      slots.set(pool, this.slotsOf(served));
      inUse.set(pool, this.busy.get(served) ?? 0);
    }
  }

  private slotsOf({ max_concurrency = Infinity }: ServedAgent): number {
    return Math.min(this.options.concurrency, max_concurrency);
  }

  private load(): string {
    return this.options.agents.map((agent) => this.busy.get(agent) ?? 0).join();
  }

  private async register(leaving?: true): Promise<Registered> {
    const { environment } = this.options;
    const served = [...this.options.agents];
    const agents = served.map((agent) => ({
      declaration: agent.declaration,
      slots: this.slotsOf(agent),
      busy: this.busy.get(agent) ?? 0,
    }));
    const told = { load: this.load(), at: performance.now() };
    const registered = await this.mesh.bus.registry('register', { environment, agents, leaving });
    this.told = told;
    const superseded = served.filter((_, i) => registered.superseded[i]);
    for (const { declaration } of superseded.filter((agent) => !this.superseded.includes(agent))) {
      const which = `version ${declaration.version} of "${declaration.agent_id}"`;
      this.mesh.log.warn(
        `A later worker declares ${which} differently, and that now holds. Give changed code a new version.`,
      );
    }
    this.superseded = superseded;
    return registered;
  }
}
