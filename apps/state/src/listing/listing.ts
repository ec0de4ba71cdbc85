import { Injectable } from '@nestjs/common';
import { index, partitionOf, seesAll, sessionKey, sessionKeyOf, wordOf } from '#contracts';
import type { Bearer, Page, StateApi, Task, TaskFilter } from '#contracts';
import { inEveryPartition, keys } from '../keys.js';
import { Store } from '../store.js';
import { Trees } from '../trees.js';
import { newestInShortest, walk } from './walk.js';

const WITH_LIVE_RUNS = ['queued', 'running', 'waiting'] as const;

@Injectable()
export class Listing {
  constructor(
    private readonly store: Store,
    private readonly trees: Trees,
  ) {}

  scan({ partition, index: name, after, before, limit }: Parameters<StateApi['scan']>[0]): Promise<string[]> {
    const [min, max] = [after === undefined ? '-' : `(${after}`, before === undefined ? '+' : `(${before}`];
    return this.store.redis.zrangebylex(keys.index(partition, name), min, max, 'LIMIT', 0, limit);
  }

  /** Walks the narrowest index that the filter allows, newest first, and checks the rest on each task. */
  list({ by, filter, limit, cursor }: Parameters<StateApi['list']>[0]): Promise<Page<Task>> {
    const { redis, partitions } = this.store;
    // Whoever may see a tree may list all of it.
    const user = filter.root_id === undefined ? (seesAll(by) ? filter.owner : by.user) : undefined;
    const own = user === undefined ? undefined : inEveryPartition(partitions, [index.user(by.tenant, user)]);
    const read = async (member: string): Promise<{ item: Task }[]> => {
      const task_id = wordOf(member, 1);
      const usersIndex = own?.[partitionOf(task_id, partitions)];
      if (usersIndex && (await redis.zscore(usersIndex, member)) === null) return [];
      const snapshot = await this.trees.snapshot({ by, task_id });
      return snapshot && matches(snapshot.task, filter) ? [{ item: snapshot.task }] : [];
    };
    const members = async (before?: string): Promise<string[]> => {
      const sources = await this.sourcesFor(by, filter);
      return newestInShortest(redis, own ? [own, sources] : [sources])(before);
    };
    return walk([{ members, read }], limit, cursor);
  }

  private async sourcesFor(by: Bearer, { root_id, session_id, state, agent_version }: TaskFilter): Promise<string[]> {
    const { partitions } = this.store;
    const { tenant } = by;
    if (root_id !== undefined && !(await this.trees.isVisible({ by, task_id: root_id }))) return [];
    const key = root_id === undefined ? session_id && sessionKey(tenant, session_id) : sessionKeyOf(root_id);
    if (key) return [keys.index(partitionOf(key, partitions), index.session(key))];
    const states = state ? [state] : agent_version === undefined ? undefined : WITH_LIVE_RUNS;
    return inEveryPartition(partitions, states?.map((one) => index.state(tenant, one)) ?? [index.all(tenant)]);
  }
}

function matches(task: Task, filter: TaskFilter): boolean {
  const { agent_version } = task.runs.find(({ outcome }) => outcome === null) ?? {};
  const actual: Record<string, unknown> = { ...task, agent: task.executor, agent_version };
  return Object.entries(filter).every(([field, wanted]) => actual[field] === wanted);
}
