import { Injectable } from '@nestjs/common';
import { GATEWAY, Refusal, rootOf, RUNTIME, senderOf, treeField, type ChunkPlace } from '#contracts';
import { Workers } from '#service';
import { Store } from '../store.js';
import { ChunkStore, keyOf } from './chunk-store.js';

type Request = ChunkPlace & { claimed?: string };

const isService = (subject: string): boolean => [GATEWAY, RUNTIME].includes(senderOf(subject));

/** Who may read and write chunks. The gateway and the runtime speak for any tenant, and a worker needs a claim. */
@Injectable()
export class Admission {
  constructor(
    private readonly store: Store,
    private readonly chunks: ChunkStore,
    private readonly workers: Workers,
  ) {}

  async assertMayWrite(subject: string, request: Request): Promise<void> {
    if (isService(subject) || request.owner === (await this.claimedTree(subject, request))) return;
    throw new Refusal('forbidden', 'A worker may store artifacts only in the tree of the task that it has claimed');
  }

  /**
   * A run may be handed the reference of an upload, or of another tree's artifact. Nobody can guess one, but a chunk's
   * address is the hash of its content. So outside its tree a worker gets only chunks that a manifest lists.
   */
  async mayRead(subject: string, request: Request & { address: string; listed_in?: string }): Promise<boolean> {
    if (isService(subject) || request.owner === (await this.claimedTree(subject, request))) return true;
    const { kind, address, listed_in } = request;
    if (kind === 'manifest') return true;
    const manifest = listed_in && (await this.chunks.get(keyOf({ ...request, kind: 'manifest' }, listed_in)));
    return Boolean(manifest) && (JSON.parse(String(manifest)) as { chunks: string[] }).chunks.includes(address);
  }

  private async claimedTree(subject: string, { tenant, claimed }: Request): Promise<string> {
    const identity = await this.workers.identify(subject);
    if (tenant !== identity.tenant) throw new Refusal('forbidden', "A worker may use only its own tenant's artifacts");
    if (claimed !== undefined) {
      const [root, field] = [rootOf(claimed), treeField.task(claimed)];
      const task = (await this.store.read('tree', root, [field])).get(field);
      if (task?.turn?.claim?.worker === identity.worker) return root;
    }
    throw new Refusal('stale_claim', 'A worker may use artifacts only while it holds a claim');
  }
}
