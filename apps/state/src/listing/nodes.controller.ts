import { Controller, UseFilters } from '@nestjs/common';
import { MessagePattern } from '@nestjs/microservices';
import { chunks, must, nodeView, noSuchTask, range, rootOf, subjects, treeField } from '#contracts';
import type { In, Out, TaskRecord, TreeNode } from '#contracts';
import { OutageFilter } from '../outage.filter.js';
import { Store } from '../store.js';
import { Trees } from '../trees.js';

/** As many as a tree has under the default limits. */
const PAGE = 10_000;
/** Commits go on between the reads. */
const STEP = 500;

/** A whole tree, as one small row for each task. */
@Controller()
@UseFilters(OutageFilter)
export class NodesController {
  constructor(
    private readonly store: Store,
    private readonly trees: Trees,
  ) {}

  /** The last event is read before the tasks, so whatever they miss comes after it. */
  @MessagePattern(subjects.state('nodes'))
  async nodes({ from, ...ref }: In<'nodes'>): Out<'nodes'> {
    const rootId = rootOf(ref.task_id);
    const head = await this.trees.require(ref, [treeField.span, treeField.tally]);
    const end = (head.get(treeField.tally)?.children ?? 0) + 1;
    const next = Math.min(from + PAGE, end);
    const fields = range(from, next - 1).map((nth) => treeField.task(nth === 0 ? rootId : `${rootId}-${nth}`));
    const items: TreeNode[] = [];
    for (const step of chunks(fields, () => 1, STEP)) {
      const tasks = await this.store.fields('tree', rootId, step);
      // The tree was removed between two reads.
      if (tasks.length < step.length) throw noSuchTask(ref.task_id);
      items.push(...tasks.map(([, task]) => nodeView(task as TaskRecord)));
    }
    return { items, next_cursor: next < end ? String(next) : null, last: must(head, treeField.span)[1] };
  }
}
