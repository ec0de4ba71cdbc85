import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { index, parseDuration, partitionOf, range, Refusal, UPLOADS, type ChunkPlace } from '#contracts';
import { every, Mesh } from '#service';
import { keys } from '../keys.js';
import { NOW, Store, type Script } from '../store.js';
import { ChunkStore, folderOf } from './chunk-store.js';

const INTERVAL = 2000;
const PAGE = 16;
/** A task's input is stored before the task is. If no tree has come of it by then, none will. */
const HOLD = parseDuration('24h');
/** How long one replica has a folder to itself. If it has died, another starts over. */
const LEASE = 30_000;

const NOTE = `${NOW}
if redis.call('EXISTS', KEYS[2]) == 1 then return 0 end
redis.call('ZADD', KEYS[1], now + ${HOLD}, ARGV[1])
return 1`;

// Answers with the members that the caller is to delete, and with how many were due. None is due during a backup.
const TAKE = `${NOW}
if redis.call('EXISTS', KEYS[2]) == 1 then return {{}, 0} end
local due, taken = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', now, 'LIMIT', 0, ${PAGE}), {}
for _, member in ipairs(due) do
  local root = string.match(member, '%S+')
  if redis.call('EXISTS', ARGV[1] .. root) == 1 then
    redis.call('ZADD', KEYS[1], now + ${HOLD}, member)
  else
    redis.call('ZADD', KEYS[1], now + ${LEASE}, member)
    redis.call('SET', ARGV[2] .. root, 1, 'PX', ${LEASE})
    taken[#taken + 1] = member
  end
end
return {taken, #due}`;

// After its lease, the folder may be in use again.
const FINISH = `
if redis.call('DEL', KEYS[2]) == 1 then redis.call('ZREM', KEYS[1], ARGV[1]) end`;

/**
 * Deletes the artifacts of trees that are gone. A root's folder is in an index from before its first chunk until
 * after its last has been deleted, so a crash leaks nothing, and a tree without artifacts costs the store no request.
 */
@Injectable()
export class Sweeper implements OnApplicationBootstrap {
  private readonly noteFolder: Script<number>;
  private readonly take: Script<[taken: string[], due: number]>;
  private readonly finish: Script<null>;

  constructor(
    private readonly store: Store,
    private readonly chunks: ChunkStore,
    private readonly mesh: Mesh,
  ) {
    this.noteFolder = store.script('noteFolder', 2, NOTE);
    this.take = store.script('takeFolders', 2, TAKE);
    this.finish = store.script('finishFolder', 2, FINISH);
  }

  onApplicationBootstrap(): void {
    const sweepAll = async (): Promise<void> => {
      if (this.store.isConnected) await Promise.all(range(0, this.store.partitions - 1).map((one) => this.sweep(one)));
    };
    every(INTERVAL, this.mesh.signal, sweepAll, this.mesh.complain);
  }

  /** To be called before a chunk is stored. A root's id comes again if its idempotency key does. */
  async note({ tenant, owner }: ChunkPlace): Promise<void> {
    if (owner === UPLOADS) return;
    const partition = partitionOf(owner, this.store.partitions);
    const [folders, sweeping] = [keys.index(partition, index.artifacts), keys.sweeping(partition, owner)];
    if (await this.noteFolder(folders, sweeping, `${owner} ${tenant}`)) return;
    throw new Refusal('unavailable', `The artifacts of an earlier task ${owner} are being deleted`);
  }

  private async sweep(partition: number): Promise<void> {
    const folders = keys.index(partition, index.artifacts);
    const prefixes = [keys.records(partition, 'tree', ''), keys.sweeping(partition, '')];
    const remove = async (member: string): Promise<void> => {
      const [owner = '', ...tenant] = member.split(' ');
      await this.chunks.removeAll(folderOf({ tenant: tenant.join(' '), owner }));
      await this.finish(folders, keys.sweeping(partition, owner), member);
    };
    for (let more = true; more && !this.mesh.signal.aborted;) {
      const [taken, due] = await this.take(folders, keys.backup(partition), ...prefixes);
      await Promise.all(taken.map(remove));
      more = due === PAGE;
    }
  }
}
