import { Injectable } from '@nestjs/common';
import { index, isTaskId, jsonBytes, partitionOf, range, Refusal, sessionKey, sessionKeyOf, wordOf } from '#contracts';
import type { Page, StateApi, Task, TaskFilter } from '#contracts';
import { keys } from './keys.js';
import { Store } from './store.js';
import { Trees } from './trees.js';

const CURSOR = /^[0-9a-z]+_[0-9a-z-]+$/;
const WITH_LIVE_RUNS = ['queued', 'running', 'waiting'] as const;
const STEP = 100;
/** A page ends early, with a cursor, after looking at this many tasks or gathering this many bytes. */
const MAX_SCANNED = 5000;
const MAX_PAGE_BYTES = 8 << 20;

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
  async list({ tenant, filter, limit, ...page }: Parameters<StateApi['list']>[0]): Promise<Page<Task>> {
    if (page.cursor && !CURSOR.test(page.cursor))
      throw new Refusal('invalid_request', 'cursor is not one that a list gave');
    // A cursor is the last index member that was looked at, made safe for a URL.
    let cursor = page.cursor?.replace('_', ' ');
    const sources = this.sourcesFor(tenant, filter);
    const items: Task[] = [];
    let bytes = 0;
    for (let scanned = 0; scanned < MAX_SCANNED; scanned += STEP) {
      const members = await this.newest(sources, cursor);
      const found = await Promise.all(
        members.map((member) => this.trees.snapshot({ tenant, task_id: wordOf(member, 1) })),
      );
      for (const [i, snapshot] of found.entries()) {
        if (snapshot && matches(snapshot.task, filter)) {
          if (items.length === limit || bytes > MAX_PAGE_BYTES)
            return { items, next_cursor: cursor?.replace(' ', '_') ?? null };
          items.push(snapshot.task);
          bytes += jsonBytes(snapshot.task);
        }
        cursor = members[i];
      }
      if (members.length < STEP) return { items, next_cursor: null };
    }
    return { items, next_cursor: cursor?.replace(' ', '_') ?? null };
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

  private async newest(sources: string[], before: string | undefined): Promise<string[]> {
    const max = before === undefined ? '+' : `(${before}`;
    const lists = await Promise.all(
      sources.map((key) => this.store.redis.zrevrangebylex(key, max, '-', 'LIMIT', 0, STEP)),
    );
    // A task that changes state meanwhile may be in two.
    return [...new Set(lists.flat())].sort().reverse().slice(0, STEP);
  }
}

function matches(task: Task, filter: TaskFilter): boolean {
  const { agent_version } = task.runs.find(({ outcome }) => outcome === null) ?? {};
  const actual: Record<string, unknown> = { ...task, agent: task.executor, agent_version };
  return Object.entries(filter).every(([field, wanted]) => actual[field] === wanted);
}
