export const CHECKS = [
  'connections',
  'versions',
  'format',
  'fsync',
  'eviction',
  'replicas',
  'disk',
  'credentials',
  'partitions',
] as const;

export type Check = (typeof CHECKS)[number];

export interface Finding {
  check: Check;
  /** A `fault` stops the mesh, may lose its work, or lets strangers in. */
  level: 'ok' | 'unchecked' | 'warning' | 'fault';
  message: string;
  /** What to do about it, or so that it can be checked. */
  remedy?: string;
}

const at =
  (level: Finding['level']) =>
  (check: Check, message: string, remedy: string): Finding => ({ check, level, message, remedy });

export const ok = (check: Check, message: string): Finding => ({ check, level: 'ok', message });
export const unchecked = at('unchecked');
export const warning = at('warning');
export const fault = at('fault');

export const isBefore = (version: string, other: string): boolean =>
  version.localeCompare(other, 'en', { numeric: true }) < 0;

export const size = (bytes: number): string =>
  bytes < 2 ** 30 ? `${(bytes / 2 ** 20).toFixed(1)} MiB` : `${(bytes / 2 ** 30).toFixed(1)} GiB`;

/** A server's own words, as the end of a sentence of ours. */
export const said = (text: string): string => text.replace(/[.\s]+$/, '');
