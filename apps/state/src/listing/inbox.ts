import { Injectable } from '@nestjs/common';
import { index, isTaskId, partitionOf, rootOf, sortable, wordOf } from '#contracts';
import type { Bearer, In, InboxFilter, InboxItem, InboxKind, Page, TaskState } from '#contracts';
import { inEveryPartition, keys } from '../keys.js';
import { Store } from '../store.js';
import { Trees } from '../trees.js';
import { inShortest, walk, type Leg } from './walk.js';

/** What blocks work comes first. A kind with states belongs to a root in one of them. */
const ORDER: [kind: InboxKind, states?: TaskState[]][] = [
  ['question'],
  ['approval'],
  ['permission'],
  ['review'],
  ['halt', ['halted']],
  ['failure', ['failed', 'rejected']],
  ['sign_off', ['completed']],
];

/** A question's id ends in its number, which stays the same while others are answered. */
const placeOf = ({ question_id }: InboxItem): string | undefined =>
  question_id && sortable(Number(/\d+$/.exec(question_id)?.[0]));

/** What waits for people. It is read off the tasks, and stored nowhere else. */
@Injectable()
export class Inbox {
  constructor(
    private readonly store: Store,
    private readonly trees: Trees,
  ) {}

  list({ by, filter, limit, cursor }: In<'inbox'>): Promise<Page<InboxItem>> {
    const { root_id } = filter;
    const kinds = root_id === undefined || isTaskId(root_id) ? ORDER : [];
    const legs = kinds
      .filter(([kind]) => kind === (filter.kind ?? kind))
      .map(([kind, states]) => ({
        members: this.members(by.tenant, filter, states),
        read: (member: string) => this.read(by, wordOf(member, 1), { ...filter, kind }, states !== undefined),
      }));
    return walk(legs, limit, cursor);
  }

  private members(
    tenant: string,
    { root_id: rootId, to }: InboxFilter,
    states?: TaskState[],
  ): Leg<InboxItem>['members'] {
    // One root needs no index.
    if (rootId && states) return (before) => Promise.resolve(before === undefined ? [`0 ${rootId}`] : []);
    const { redis, partitions } = this.store;
    const names = states?.map((state) => index.state(tenant, state)) ?? [index.asking(tenant)];
    const ways = to === undefined ? [names] : [[index.user(tenant, to)], names];
    const sourcesOf = (way: string[]): string[] =>
      rootId ? way.map((name) => keys.index(partitionOf(rootId, partitions), name)) : inEveryPartition(partitions, way);
    return inShortest(redis, ways.map(sourcesOf));
  }

  private async read(
    by: Bearer,
    task_id: string,
    { kind, to, root_id }: InboxFilter,
    ofRoots: boolean,
  ): ReturnType<Leg<InboxItem>['read']> {
    const root = rootOf(task_id);
    if (root !== (root_id ?? root) || (ofRoots && root !== task_id)) return [];
    const items = await this.trees.inboxItems({ by, task_id });
    return items
      .filter((item) => item.kind === kind && item.to === (to ?? item.to))
      .map((item) => ({ item, place: placeOf(item) }))
      .reverse();
  }
}
