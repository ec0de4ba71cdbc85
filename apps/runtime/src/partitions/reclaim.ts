import { chunks, sessionField, unpackRecord, type SessionRecord } from '#contracts';
import type { Shared } from '../shared.js';

const AT_ONCE = 256;

/** Drops the output of each session that is gone, or has no open task and has had no event for the retention time. */
export async function reclaimOutput(
  { outbox, load }: Shared,
  retention: number,
  isOurs: (key: string) => boolean,
): Promise<void> {
  const isIdle = async (key: string): Promise<boolean> => {
    const json = new Map((await load({ kind: 'session', id: key })).fields).get(sessionField.session);
    const { open = 0, at = 0 } = unpackRecord(sessionField.session, json ?? '{}') as Partial<SessionRecord>;
    return open === 0 && at + retention < Date.now();
  };
  const { keys, drop } = await outbox.output.list();
  for (const chunk of chunks(keys.filter(isOurs), () => 1, AT_ONCE)) {
    const idle = await Promise.all(chunk.map(isIdle));
    for (const key of chunk.filter((_, i) => idle[i])) await drop(key);
  }
}
