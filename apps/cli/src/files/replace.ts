import { randomUUID } from 'node:crypto';
import { realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';

export const partIn = (folder: string): string => join(folder, `.handbrain-${randomUUID()}.part`);

/** A device or a pipe must be written to, and not replaced. */
export const isSpecial = async (file: string): Promise<boolean> =>
  (await stat(file).catch(() => undefined))?.isFile() === false;

/** `write` makes a new file, which takes the place of `file` only once it is whole. It is told the old one's mode. */
export async function replaceFile<T>(file: string, write: (partial: string, mode?: number) => Promise<T>): Promise<T> {
  const existing = await stat(file).catch(() => undefined);
  const target = existing ? await realpath(file) : file;
  const partial = partIn(dirname(target));
  try {
    const result = await write(partial, existing?.mode);
    await rename(partial, target);
    return result;
  } finally {
    await rm(partial, { force: true });
  }
}

/** Says what could not be done, without the system's call and the path, which may be that of a part. */
export const cannot =
  (what: string) =>
  (cause: unknown): never => {
    const { syscall, message } = cause as NodeJS.ErrnoException;
    throw syscall ? new Error(`Cannot ${what}: ${message.replace(/, .*/s, '')}`, { cause }) : cause;
  };
