import { Injectable } from '@nestjs/common';
import { index, isTaskId, partitionOf, range, rootOf, sortable, wordOf } from '#contracts';
import type { In, InboxFilter, InboxItem, InboxKind, Page, TaskState } from '#contracts';
import { keys } from '../keys.js';
import { Store } from '../store.js';
import { Trees } from '../trees.js';
import { newestIn, walk, type Leg } from './walk.js';

/** What blocks work comes first. A kind with states belongs to a root in one of them. */
const ORDER: [kind: InboxKind, states?: TaskState[]][] = [
  ['question'],
  ['approval'],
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

  list({ tenant, filter, limit, cursor }: In<'inbox'>): Promise<Page<InboxItem>> {
    const { root_id } = filter;
    const kinds = root_id === undefined || isTaskId(root_id) ? ORDER : [];
    const legs = kinds
      .filter(([kind]) => kind === (filter.kind ?? kind))
      .map(([kind, states]) => ({
        members: this.members(tenant, root_id, states),
        read: (member: string) => this.read(tenant, wordOf(member, 1), { ...filter, kind }, states !== undefined),
      }));
    return walk(legs, limit, cursor);
  }

  private members(tenant: string, rootId?: string, states?: TaskState[]): Leg<InboxItem>['members'] {
    // One root needs no index.
    if (rootId && states) return (before) => Promise.resolve(before === undefined ? [`0 ${rootId}`] : []);
    const { redis, partitions } = this.store;
    const names = states?.map((state) => index.state(tenant, state)) ?? [index.asking(tenant)];
    const holders = rootId ? [partitionOf(rootId, partitions)] : range(0, partitions - 1);
    return newestIn(
      redis,
      holders.flatMap((partition) => names.map((name) => keys.index(partition, name))),
    );
  }

  private async read(
    tenant: string,
    task_id: string,
    { kind, to, root_id }: InboxFilter,
    ofRoots: boolean,
  ): ReturnType<Leg<InboxItem>['read']> {
    const root = rootOf(task_id);
    if (root !== (root_id ?? root) || (ofRoots && root !== task_id)) return [];
    const items = await this.trees.inboxItems({ tenant, task_id });
    return items
      .filter((item) => item.kind === kind && item.to === (to ?? item.to))
      .map((item) => ({ item, place: placeOf(item) }))
      .reverse();
  }
}
