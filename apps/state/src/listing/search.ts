import { index, isTaskId, matcherOf, maySee, must, partitionOf, recordsOf, rootOf, seesAll } from '#contracts';
import { sessionKey, sessionKeyOf, taskOf, treeField, wordOf } from '#contracts';
import type { In, Page, Records, TreeRecord } from '#contracts';
import { inEveryPartition, keys } from '../keys.js';
import type { Store } from '../store.js';
import type { Trees } from '../trees.js';
import { inShortest, walk, type Leg } from './walk.js';

const WITH_LIVE_RUNS = ['queued', 'running', 'waiting'] as const;
/** Of the records that one page looks at, as a task's spec holds its input. */
const MAX_READ_BYTES = 32 << 20;

type Matcher = ReturnType<typeof matcherOf>;
/** Makes the item for a task that was found. */
type View<Item> = (records: Records, taskId: string, matches: Matcher) => Item | Promise<Item | undefined>;
/** The keys of indexes that together list every task that can match. */
type Way = string[];

/** The work for one page of tasks. It walks the narrowest index that the filter allows, and checks the rest on each. */
export class Search {
  private readonly matches: Matcher;
  /** Set if a task must be in the caller's index. Whoever may see a tree may list all of it. */
  private own?: Way;
  private bytes = 0;

  constructor(
    private readonly store: Store,
    private readonly trees: Trees,
    private readonly request: In<'list'>,
    private readonly viewsSpec = false,
  ) {
    this.matches = matcherOf(request.filter, Date.now());
  }

  async page<Item>(view: View<Item>): Promise<Page<Item>> {
    const { by, filter, limit, cursor } = this.request;
    const { q, root_id } = filter;
    const named = taskOf(q?.toLowerCase() ?? '');
    const found = isTaskId(named) && (await this.read(named));
    if (found) {
      const matches = matcherOf({ ...filter, q: named }, Date.now());
      const item = matches(found, named) ? await view(found, named, matches) : undefined;
      return { items: item === undefined ? [] : [item], next_cursor: null };
    }

    if (root_id === undefined) this.own = seesAll(by) ? undefined : this.ofUser(by.user);
    else if (!(await this.trees.isVisible({ by, task_id: root_id }))) return { items: [], next_cursor: null };
    const ways = this.ways();
    if (q === undefined) return walk([this.leg(ways, view, () => true)], limit, cursor);
    // The tasks of a session or a user of exactly that name have an index, so they come first, however old they are.
    const legs = [
      this.leg([this.ofSession(sessionKey(by.tenant, q)), ...ways], view, (tree) => tree.session_id === q),
      this.leg([this.ofUser(q), ...ways], view, (tree) => tree.session_id !== q && tree.owner === q),
      this.leg(ways, view, (tree) => tree.session_id !== q && tree.owner !== q),
    ];
    return walk(legs, limit, cursor);
  }

  private ways(): Way[] {
    const { by, filter } = this.request;
    const { root_id, session_id, owner, agent_version, state = agent_version && WITH_LIVE_RUNS } = filter;
    const names = state ? [state].flat().map((one) => index.state(by.tenant, one)) : [index.all(by.tenant)];
    return [
      this.own,
      root_id && this.ofSession(sessionKeyOf(root_id)),
      session_id && this.ofSession(sessionKey(by.tenant, session_id)),
      owner && this.ofUser(owner),
      inEveryPartition(this.store.partitions, [...new Set(names)]),
    ].filter((way) => Array.isArray(way));
  }

  private ofSession(key: string): Way {
    return [keys.index(partitionOf(key, this.store.partitions), index.session(key))];
  }

  private ofUser(user: string): Way {
    return inEveryPartition(this.store.partitions, [index.user(this.request.by.tenant, user)]);
  }

  private leg<Item>(ways: Way[], view: View<Item>, isOfLeg: (tree: TreeRecord) => boolean): Leg<Item> {
    const { redis, partitions } = this.store;
    const { roots, order } = this.request.filter;
    const read = async (member: string): Promise<{ item: Item }[]> => {
      const id = wordOf(member, 1);
      if (roots && id !== rootOf(id)) return [];
      const usersIndex = this.own?.[partitionOf(id, partitions)];
      if (usersIndex && (await redis.zscore(usersIndex, member)) === null) return [];
      const records = await this.read(id);
      if (!records || !isOfLeg(must(records, treeField.tree)) || !this.matches(records, id)) return [];
      const item = await view(records, id, this.matches);
      return item === undefined ? [] : [{ item }];
    };
    return { members: inShortest(redis, ways, order), read, isSpent: () => this.bytes > MAX_READ_BYTES };
  }

  /** No more than the filter and a summary need, and nothing if the caller may not see it. */
  private async read(taskId: string): Promise<Records | undefined> {
    const { by, filter } = this.request;
    const root = treeField.task(rootOf(taskId));
    const fields = new Set<string>([treeField.tree, treeField.task(taskId)]);
    if (!seesAll(by)) fields.add(root);
    if (this.viewsSpec || filter.q !== undefined) fields.add(treeField.spec(taskId));
    const found = await this.store.fields('tree', rootOf(taskId), [...fields], (bytes) => (this.bytes += bytes));
    if (found.length < fields.size) return undefined;
    const records = recordsOf(new Map(found));
    const { tenant, owner } = must(records, treeField.tree);
    return maySee(by, { tenant, owner, people: records.get(root)?.people }) ? records : undefined;
  }
}
