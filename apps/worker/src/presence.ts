import { Inject, Injectable } from '@nestjs/common';
import type { RegistryApi } from '#contracts';
import { every, Mesh } from '#service';
import { OPTIONS, type WorkerOptions } from './options.js';

type Registered = ReturnType<RegistryApi['register']>;

/** Tells the registry, again and again, which agents this worker serves. */
@Injectable()
export class Presence {
  private readonly leaving = new AbortController();

  constructor(
    private readonly mesh: Mesh,
    @Inject(OPTIONS) private readonly options: WorkerOptions,
  ) {}

  async join(): Promise<Registered> {
    const registered = await this.mesh.waitFor('the registry', () => this.register());
    every(registered.lease / 3, this.leaving.signal, () => this.register(), this.mesh.complain);
    return registered;
  }

  async leave(): Promise<void> {
    this.leaving.abort();
    await this.register(true).catch(this.mesh.complain);
  }

  private register(leaving?: true): Promise<Registered> {
    const { concurrency, environment } = this.options;
    const agents = this.options.agents.map(({ declaration, max_concurrency = concurrency }) => ({
      declaration,
      slots: Math.min(concurrency, max_concurrency),
    }));
    return this.mesh.bus.registry('register', { environment, agents, leaving });
  }
}
