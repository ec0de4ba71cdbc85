import { Injectable, type OnModuleInit } from '@nestjs/common';
import { EMPTY_DIRECTORY, subjects, type Directory } from '#contracts';
import { batched, every, Mesh } from '#service';

/** The runtime routes from its own copy of the directory, so work flows while the registry is down. */
@Injectable()
export class DirectoryCopy implements OnModuleInit {
  /** Decisions wait for this, so that a task sent right after a worker said `ready` finds its agent. */
  current: Promise<unknown> = Promise.resolve();
  readonly onRefresh: (() => void)[] = [];
  all = new Map<string, Directory>();

  private readonly refresh = batched<null, never>(async () => {
    this.all = new Map(await this.mesh.bus.state('directories', {}));
    for (const listener of this.onRefresh) listener();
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
    // An announcement may be lost.
    every(mesh.lease / 3, mesh.signal, () => this.refresh(null), mesh.complain);
  }

  readonly of = (tenant: string): Directory => this.all.get(tenant) ?? EMPTY_DIRECTORY;
}
