import { X509Certificate } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { access, constants, stat, statfs } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';

export interface Disk {
  path: string;
  /** Why this user could not write there. */
  fault?: string;
  free: number;
  total: number;
}

/** A folder that does not exist yet is judged by the one that it would be made in. */
export async function examineDisk(path: string): Promise<Disk> {
  let nearest = resolve(path);
  while (!existsSync(nearest)) nearest = dirname(nearest);
  const { bavail, blocks, bsize } = await statfs(nearest);
  const fault = (await stat(nearest)).isDirectory()
    ? await access(nearest, constants.W_OK).then(
        () => undefined,
        (error: unknown) => (error as Error).message,
      )
    : `${nearest} is a file`;
  return { path, fault, free: bavail * bsize, total: blocks * bsize };
}

/** A chain holds as long as all of its certificates, and a list of authorities as long as any. */
export function endOfCertificates(file: string, holds: 'all' | 'any'): string {
  const blocks = readFileSync(file, 'utf8').match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  if (!blocks) throw new Error(`${file} holds no PEM certificate`);
  const ends = blocks.map((block) => Date.parse(new X509Certificate(block).validTo));
  return new Date(holds === 'all' ? Math.min(...ends) : Math.max(...ends)).toISOString();
}
