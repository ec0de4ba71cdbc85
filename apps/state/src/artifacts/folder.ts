import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { access, constants, mkdir, open, opendir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { CHUNK_BYTES, Refusal } from '#contracts';
import { KEY_PARTS, readChunk, type ChunkStore } from './chunk-store.js';

/** A file for each chunk. The folder is made by the first write. */
export class Folder implements ChunkStore {
  /** `root` is an absolute path. */
  constructor(private readonly root: string) {}

  async onModuleInit(): Promise<void> {
    // With the slash, a file is refused too.
    await access(`${this.root}/`, constants.W_OK).catch((error: unknown) => {
      if (!isAbsent(error)) throw new Error(`HANDBRAIN_ARTIFACTS: cannot write to ${this.root}: ${causeOf(error)}`);
    });
  }

  async put(key: string, bytes: Buffer): Promise<void> {
    const file = join(this.root, key);
    const temporary = `${file}.${randomUUID()}.tmp`;
    try {
      const created = await mkdir(dirname(file), { recursive: true, mode: 0o700 });
      await writeFile(temporary, bytes, { flush: true });
      await rename(temporary, file);
      // Up to the root each time, as another write may have made a folder and not yet synced it.
      const top = created && created.length <= this.root.length ? dirname(created) : this.root;
      for (let path = file; path !== top; path = dirname(path)) await sync(dirname(path));
    } catch (error) {
      await rm(temporary, { force: true }).catch(() => undefined);
      throw new Refusal('internal', `State cannot write to its folder of artifacts: ${causeOf(error)}`);
    }
  }

  get(key: string): Promise<Buffer | undefined> {
    return readChunk(createReadStream(join(this.root, key), { highWaterMark: CHUNK_BYTES })).catch((error: unknown) => {
      if (isAbsent(error)) return undefined;
      throw new Refusal('internal', `State cannot read its folder of artifacts: ${causeOf(error)}`);
    });
  }

  async *list(folder = '', [part, ...below] = KEY_PARTS): AsyncGenerator<string> {
    const entries = await opendir(join(this.root, folder)).catch((error: unknown) => {
      if (isAbsent(error)) return [];
      throw new Refusal('internal', `State cannot list its folder of artifacts: ${causeOf(error)}`);
    });
    for await (const { name } of entries) {
      if (part?.test(name)) yield* below.length > 0 ? this.list(`${folder}${name}/`, below) : [folder + name];
    }
  }

  async removeAll(folder: string): Promise<void> {
    const path = join(this.root, folder);
    try {
      await rm(path, { recursive: true, force: true });
      await sync(dirname(path));
    } catch (error) {
      if (isAbsent(error)) return;
      throw new Refusal('internal', `State cannot delete from its folder of artifacts: ${causeOf(error)}`);
    }
  }
}

async function sync(folder: string): Promise<void> {
  const handle = await open(folder);
  await handle.sync().finally(() => handle.close());
}

const isAbsent = (error: unknown): boolean => (error as NodeJS.ErrnoException).code === 'ENOENT';

/** Such as "no space left on device". The path is left out, as callers see this. */
function causeOf(error: unknown): string {
  const { errno = 0, code } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? String(code);
}
