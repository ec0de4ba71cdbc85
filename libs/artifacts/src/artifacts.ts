import { createHash, randomUUID } from 'node:crypto';
import {
  artifactRef,
  assertArtifactFits,
  assertMediaType,
  assertReadable,
  CHUNK_BYTES,
  FORMAT,
  UPLOAD,
} from '#contracts';
import {
  isArtifactFault,
  notInStore,
  isTaskId,
  noSuchTask,
  parseArtifactRef,
  Refusal,
  rootOf,
  UPLOADS,
} from '#contracts';
import type { Artifact, ArtifactsApi, ChunkPlace } from '#contracts';

/** How many chunks of one artifact are on their way to state at once. */
const WINDOW = 4;

type Source = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Part of the stored format. */
interface Manifest extends Omit<Artifact, 'ref'> {
  format: number;
  /** What its task calls it. Permissions go by this. A spilled value has none. */
  name?: string;
  /** Each but the last is of `CHUNK_BYTES`. */
  chunks: string[];
  /** So that knowing the content does not give the reference. */
  salt: string;
  /** Of an upload: the user who made it. */
  uploader?: string;
}

/** The task that stored an artifact, or else the user. */
export interface Origin {
  task_id?: string;
  uploader?: string;
}

/** The way to wherever chunks are kept. */
export type ChunkCalls = <K extends keyof ArtifactsApi>(
  name: K,
  request: Parameters<ArtifactsApi[K]>[0],
) => Promise<string>;

/** One tenant's artifacts. */
export class Artifacts {
  constructor(
    private readonly call: ChunkCalls,
    private readonly tenant: string,
  ) {}

  /** Without a task, it is an upload. Resolves once all of it is on disk. */
  async write(
    source: Source,
    { task_id, name, media_type, uploader }: Origin & { name?: string; media_type: string },
  ): Promise<Artifact> {
    assertMediaType(media_type);
    if (task_id !== undefined && !isTaskId(task_id)) throw noSuchTask(task_id);
    const hash = createHash('sha256');
    const puts: Promise<string>[] = [];
    let size = 0;
    for await (const chunk of cut(source)) {
      assertArtifactFits((size += chunk.length));
      hash.update(chunk);
      const put = this.put(task_id, 'bytes', chunk);
      // Its failure is met when its turn comes.
      put.catch(() => undefined);
      puts.push(put);
      await puts.at(-WINDOW);
    }
    const facts = { media_type, size, digest: `sha256:${hash.digest('hex')}` };
    const manifest: Manifest = {
      format: FORMAT,
      name,
      ...facts,
      chunks: await Promise.all(puts),
      salt: randomUUID(),
      uploader,
    };
    const address = await this.put(task_id, 'manifest', Buffer.from(JSON.stringify(manifest)));
    return { ref: artifactRef(address, task_id), ...facts };
  }

  /**
   * Each call of `chunks` reads afresh, from the start or from a byte, and holds one chunk at a time.
   * What `isVisible` denies looks missing.
   */
  async open(
    ref: string,
    isVisible?: (origin: Origin) => Promise<boolean>,
  ): Promise<Artifact & { name?: string; chunks: (from?: number) => AsyncGenerator<Uint8Array> }> {
    const { task_id, address: listed_in } = parseArtifactRef(ref);
    const get = async (kind: ChunkPlace['kind'], address: string): Promise<Buffer> => {
      const request = { tenant: this.tenant, owner: ownerOf(task_id), kind, address, listed_in };
      try {
        return Buffer.from(await this.call('get', request), 'base64');
      } catch (error) {
        if (!(error instanceof Refusal && isArtifactFault(error))) throw error;
        throw faultOf(ref, error);
      }
    };
    const manifest = JSON.parse((await get('manifest', listed_in)).toString()) as Manifest;
    if (isVisible && !(await isVisible({ task_id, uploader: manifest.uploader })))
      throw faultOf(ref, notInStore('its manifest'));
    assertReadable(manifest.format, `The artifact ${ref}`);
    async function* chunks(from = 0): AsyncGenerator<Uint8Array> {
      for (const [i, address] of manifest.chunks.slice(Math.floor(from / CHUNK_BYTES)).entries())
        yield (await get('bytes', address)).subarray(i === 0 ? from % CHUNK_BYTES : 0);
    }
    const name = task_id === undefined ? UPLOAD : manifest.name;
    return { ref, name, media_type: manifest.media_type, size: manifest.size, digest: manifest.digest, chunks };
  }

  /** Has done with the buffer by the time that it returns. */
  private put(taskId: string | undefined, kind: ChunkPlace['kind'], chunk: Buffer): Promise<string> {
    const request = { tenant: this.tenant, owner: ownerOf(taskId), kind, bytes: chunk.toString('base64') };
    return this.call('put', request);
  }
}

const faultOf = (ref: string, { code, message }: Refusal): Refusal =>
  new Refusal(code, `The artifact ${ref} is ${code === 'artifact_missing' ? 'missing' : 'damaged'}: ${message}`);

const ownerOf = (taskId?: string): string => (taskId === undefined ? UPLOADS : rootOf(taskId));

/** Cuts pieces of any size into chunks. All lie in one buffer, so each lasts until the next is asked for. */
async function* cut(source: Source): AsyncGenerator<Buffer> {
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  let filled = 0;
  for await (const piece of source) {
    if (!ArrayBuffer.isView(piece))
      throw new Refusal('invalid_request', `An artifact's source must give bytes, and gave a ${typeof piece}`);
    const bytes = Buffer.from(piece.buffer, piece.byteOffset, piece.byteLength);
    for (let taken = 0; taken < bytes.length;) {
      const copied = bytes.copy(chunk, filled, taken);
      taken += copied;
      filled = (filled + copied) % CHUNK_BYTES;
      if (filled === 0) yield chunk;
    }
  }
  if (filled > 0) yield chunk.subarray(0, filled);
}
