import { Injectable } from '@nestjs/common';
import { GATEWAY, Refusal, rootOf, RUNTIME, senderOf, treeField, type ChunkPlace } from '#contracts';
import { Workers } from '#service';
import { Store } from '../store.js';

/** Who may read and write chunks. The gateway and the runtime speak for any tenant. */
@Injectable()
export class Admission {
  constructor(
    private readonly store: Store,
    private readonly workers: Workers,
  ) {}

  /**
   * A worker needs a claim. It writes to that task's tree alone. It reads in its tenant, as a run may be handed the
   * reference of an upload or of another tree's artifact, and nobody can guess one.
   */
  async admit(subject: string, request: 'put' | 'get', place: ChunkPlace & { claimed?: string }): Promise<void> {
    if ([GATEWAY, RUNTIME].includes(senderOf(subject))) return;
    const { worker, tenant } = await this.workers.identify(subject);
    const { claimed } = place;
    if (place.tenant !== tenant) throw new Refusal('forbidden', "A worker may use only its own tenant's artifacts");
    if (claimed === undefined || (await this.holderOf(claimed)) !== worker) {
      throw new Refusal('stale_claim', 'A worker may use artifacts only while it holds a claim');
    }
    if (request === 'put' && place.owner !== rootOf(claimed)) {
      throw new Refusal('forbidden', 'A worker may store artifacts only in the tree of the task that it has claimed');
    }
  }

  private async holderOf(taskId: string): Promise<string | undefined> {
    const field = treeField.task(taskId);
    return (await this.store.read('tree', rootOf(taskId), [field])).get(field)?.turn?.claim?.worker;
  }
}
