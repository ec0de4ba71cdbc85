import { randomInt } from 'node:crypto';
import type { Mesh, WorkRequest } from '#service';

/** Sends pulls and acks to one partition's owner, and to another's once that fails. Any of them will do. */
export function relayOn({ bus }: Mesh, partitions: number): (request: WorkRequest) => Promise<unknown> {
  let partition = randomInt(partitions);
  return (request) =>
    bus.work(partition, request).catch((error: unknown) => {
      partition = randomInt(partitions);
      throw error;
    });
}
