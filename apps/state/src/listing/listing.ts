import { Injectable } from '@nestjs/common';
import { summaryView, type In, type Page, type Task, type TaskSummary } from '#contracts';
import { keys } from '../keys.js';
import { Store } from '../store.js';
import { Trees } from '../trees.js';
import { Search } from './search.js';

@Injectable()
export class Listing {
  constructor(
    private readonly store: Store,
    private readonly trees: Trees,
  ) {}

  scan({ partition, index: name, after, before, limit }: In<'scan'>): Promise<string[]> {
    const [min, max] = [after === undefined ? '-' : `(${after}`, before === undefined ? '+' : `(${before}`];
    return this.store.redis.zrangebylex(keys.index(partition, name), min, max, 'LIMIT', 0, limit);
  }

  list(request: In<'list'>): Promise<Page<Task>> {
    return new Search(this.store, this.trees, request).page(async (_, task_id, matches) => {
      const found = await this.trees.snapshotWith({ by: request.by, task_id }, []);
      // It may have changed since it was found.
      return found && matches(found.records, task_id) ? found.snapshot.task : undefined;
    });
  }

  summaries(request: In<'summaries'>): Promise<Page<TaskSummary>> {
    return new Search(this.store, this.trees, request, true).page(summaryView);
  }
}
