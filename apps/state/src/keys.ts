import { range } from '#contracts';

// Part of the stored format. A partition is a hash tag, so all that one commit touches lies in one cluster slot.

export const partitionPrefix = (partition: number): string => `handbrain:{${partition}}:`;

export const keys = {
  mesh: 'handbrain:mesh',
  runtimes: 'handbrain:runtimes',
  /** Stands while a restore runs. */
  restore: 'handbrain:restore',
  lease: (partition: number): string => `${partitionPrefix(partition)}lease`,
  staged: (partition: number): string => `${partitionPrefix(partition)}staged`,
  records: (partition: number, kind: 'session' | 'tree', id: string): string =>
    `${partitionPrefix(partition)}${kind}:${id}`,
  index: (partition: number, name: string): string => `${partitionPrefix(partition)}index:${name}`,
  /** The spans of a session's events that have been removed, each as its first number, scored by its last. */
  removed: (partition: number, key: string): string => `${partitionPrefix(partition)}removed:${key}`,
  /** Stands while a root's artifacts are being deleted. */
  sweeping: (partition: number, rootId: string): string => `${partitionPrefix(partition)}sweeping:${rootId}`,
  /** Stands while a backup runs, so that the partition's artifacts stay. */
  backup: (partition: number): string => `${partitionPrefix(partition)}backup`,
  /** The names of the partition's indexes that hold acts. */
  trails: (partition: number): string => `${partitionPrefix(partition)}trails`,
  counts: (partition: number, tenant: string): string => `${partitionPrefix(partition)}counts:${tenant}`,
  agents: 'handbrain:{directory}:agents',
  workers: 'handbrain:{directory}:workers',
  /** For each presence in `workers`: how many turns it is running, and the digest of its declaration. */
  reports: 'handbrain:{directory}:reports',
  agentOrders: 'handbrain:{directory}:agent-orders',
  teams: 'handbrain:{directory}:teams',
  rates: 'handbrain:{directory}:rates',
  suspensions: 'handbrain:{directory}:suspensions',

  bucket: (tenant: string, name: string): string => `handbrain:{ledger:${tenant}}:bucket:${name}`,
  line: (name: string): string => `handbrain:{lines}:line:${name}`,
  bids: (partition: number): string => `handbrain:{lines}:bids:${partition}`,
};

/** The keys of these indexes, by partition. */
export const inEveryPartition = (partitions: number, names: string[]): string[] =>
  range(0, partitions - 1).flatMap((partition) => names.map((name) => keys.index(partition, name)));
