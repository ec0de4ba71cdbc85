import { index, taskOf, timeOf, wordOf } from '#contracts';
import type { Shared } from './engine.js';
import type { Partition } from './partition.js';

/**
 * Makes the broker rebuildable: offers again each turn, queued by the given time, that the broker does not have.
 *
 * A queue is first in, first out. So a turn that is unclaimed and older than the next message in line was lost,
 * whether by a crash before publishing, a broker that came back empty or old, or a worker that died before its claim.
 * A turn that merely waits in a long line is left alone, and one offered twice is granted once.
 */
export async function sweep({ outbox, directory }: Shared, partition: Partition, until: number): Promise<void> {
  const queues = new Map<string, { next: number; deserted: boolean }>();
  for await (const page of partition.scan(index.unclaimed, until)) {
    for (const queue of new Set(page.map((member) => wordOf(member, 2)))) {
      if (queues.has(queue)) continue;
      const next = (await outbox.queues.peek(queue))?.queued_at ?? Infinity;
      queues.set(queue, { next, deserted: directory.isDeserted(queue) });
    }
    await Promise.all(
      page.map(async (member) => {
        const turn_id = wordOf(member, 1);
        const { next = Infinity, deserted } = queues.get(wordOf(member, 2)) ?? {};
        const lost = timeOf(member) < next;
        if (lost || deserted)
          await partition.engine.execute({ type: 'overdue', task_id: taskOf(turn_id), turn_id, lost });
      }),
    );
  }
}
