import type { PageQuery, Question, TaskSearch } from '#contracts';
import type { Client, Page, Task } from '#sdk';

const PAGE_SIZE = 500;

/** The first `limit` items, from as many pages as that takes. */
export async function gather<Item>(
  list: (query: PageQuery) => Promise<Page<Item>>,
  limit: number,
): Promise<Page<Item>> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await list({ cursor, limit: Math.min(limit - items.length, PAGE_SIZE) });
    items.push(...page.items);
    cursor = page.next_cursor ?? undefined;
  } while (cursor && items.length < limit);
  return { items, next_cursor: cursor ?? null };
}

export const listTasks = (client: Client, filter: TaskSearch, limit: number): Promise<Page<Task>> =>
  gather((query) => client.list({ ...filter, ...query }), limit);

/** The task and all below it, oldest first. */
export async function withDescendants(client: Client, task: Task): Promise<Task[]> {
  const found = new Map([[task.task_id, task]]);
  if (task.children.length > 0) {
    const { items } = await listTasks(client, { root_id: task.root_id }, Infinity);
    // A parent is older than its children, so it is found before them.
    for (const other of items.reverse()) if (found.has(other.parent_id ?? '')) found.set(other.task_id, other);
  }
  return [...found.values()];
}

export const questionsOf = (tasks: Task[]): Question[] => tasks.flatMap(({ questions }) => questions);
