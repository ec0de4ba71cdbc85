import type { Disk } from '../facts/files.js';
import { fault, ok, size, warning, type Finding } from '../finding.js';

const NEEDED = 256 * 2 ** 20;
const COMFORTABLE = 2 * 2 ** 30;

export function judgeDisk(what: string, disk: Disk, setting: string): Finding {
  const { path, free, total } = disk;
  if (disk.fault !== undefined) {
    const remedy = `Make it a folder that this user may write to, or choose another with ${setting}.`;
    return fault('disk', `${what} ${path} cannot be written: ${disk.fault}.`, remedy);
  }
  const message = `${what} ${path} has ${size(free)} free of ${size(total)}.`;
  const remedy = 'Free some space there, or enlarge the disk.';
  if (free < NEEDED) return fault('disk', message, remedy);
  // A small volume that is mostly empty was meant to be small.
  const isLow = free < total / 20 || (free < COMFORTABLE && free < total / 2);
  return isLow ? warning('disk', message, remedy) : ok('disk', message);
}
