import { Injectable, type OnModuleInit } from '@nestjs/common';
import { queueOf, subjects, type Directory } from '#contracts';
import { batched, every, Mesh } from '#service';

const EMPTY: Directory = { agents: [], teams: [] };

/** The runtime routes from its own copy of the directory, so work flows while the registry is down. */
@Injectable()
export class DirectoryCopy implements OnModuleInit {
  /** Decisions wait for this, so that a task sent right after a worker said `ready` finds its agent. */
  current: Promise<unknown> = Promise.resolve();
  private directories = new Map<string, Directory>();

  private readonly refresh = batched<null, never>(async () => {
    this.directories = new Map(await this.mesh.bus.state('directories', {}));
    return [];
  });

  constructor(private readonly mesh: Mesh) {}

  async onModuleInit(): Promise<void> {
    const { mesh } = this;
    const changed = (): void => {
      this.current = this.refresh(null).catch(mesh.complain);
    };
    mesh.listen(subjects.directoryChanged, changed);
    mesh.on('reconnect', changed);
    await mesh.waitFor('the state service', () => this.refresh(null));
    // Nobody announces a worker that died.
    every(mesh.lease / 3, mesh.signal, () => this.refresh(null), mesh.complain);
  }

  readonly of = (tenant: string): Directory => this.directories.get(tenant) ?? EMPTY;

  /** Whether the queue has no worker, while an online agent might do its work. */
  isDeserted(queue: string): boolean {
    for (const [tenant, { agents }] of this.directories) {
      const served = agents.find((a) => queueOf(tenant, a.agent_id, a.version, a.environment) === queue);
      if (!served) continue;
      const online = agents.filter((agent) => agent.online && agent.environment === served.environment);
      return (
        !served.online && online.some(({ capabilities }) => capabilities.some((c) => served.capabilities.includes(c)))
      );
    }
    return true;
  }
}
