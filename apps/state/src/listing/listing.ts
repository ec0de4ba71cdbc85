import { Injectable } from '@nestjs/common';
import { index, isTaskId, partitionOf, range, sessionKey, sessionKeyOf, wordOf } from '#contracts';
import type { Page, StateApi, Task, TaskFilter } from '#contracts';
import { keys } from '../keys.js';
import { Store } from '../store.js';
import { Trees } from '../trees.js';
import { newestIn, walk } from './walk.js';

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
  list({ tenant, filter, limit, cursor }: Parameters<StateApi['list']>[0]): Promise<Page<Task>> {
    const read = async (member: string): Promise<{ item: Task }[]> => {
      const snapshot = await this.trees.snapshot({ tenant, task_id: wordOf(member, 1) });
      return snapshot && matches(snapshot.task, filter) ? [{ item: snapshot.task }] : [];
    };
    return walk([{ members: newestIn(this.store.redis, this.sourcesFor(tenant, filter)), read }], limit, cursor);
  }

  private sourcesFor(tenant: string, { root_id, session_id, state, agent_version }: TaskFilter): string[] {
    const { partitions } = this.store;
    if (root_id !== undefined && !isTaskId(root_id)) return [];
    const key = root_id === undefined ? session_id && sessionKey(tenant, session_id) : sessionKeyOf(root_id);
    if (key) return [keys.index(partitionOf(key, partitions), index.session(key))];
    const states = state ? [state] : agent_version === undefined ? undefined : WITH_LIVE_RUNS;
    const names = states?.map((one) => index.state(tenant, one)) ?? [index.all(tenant)];
    return range(0, partitions - 1).flatMap((partition) => names.map((name) => keys.index(partition, name)));
  }
}

function matches(task: Task, filter: TaskFilter): boolean {
  const { agent_version } = task.runs.find(({ outcome }) => outcome === null) ?? {};
  const actual: Record<string, unknown> = { ...task, agent: task.executor, agent_version };
  return Object.entries(filter).every(([field, wanted]) => actual[field] === wanted);
}
