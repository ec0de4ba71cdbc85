import { isSettled, type Page, type Task, type TaskLog, type TreePage } from '#contracts';
import { groupBy } from '../checker/view.js';
import type { Final, Result } from '../history.js';
import type { Caller, World } from './caller.js';
import { newReading } from './client.js';

const AT_ONCE = 16;

async function each<T>(items: Iterable<T>, use: (item: T) => Promise<void>): Promise<void> {
  const queue = [...items].values();
  const reader = async () => {
    for (const item of queue) await use(item);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, reader));
}

async function* pages<Body extends Page<unknown>>(caller: Caller, path: string): AsyncGenerator<Body> {
  for (let query = ''; ;) {
    const page = await caller.get<Body>(path + query);
    yield page;
    if (page.next_cursor === null) return;
    query = `${path.includes('?') ? '&' : '?'}cursor=${encodeURIComponent(page.next_cursor)}`;
  }
}

function finalOf(task: Task): Final {
  const { task_id, root_id, parent_id, session_id, name, state, output } = task;
  return {
    ...{ task_id, root_id, parent_id, session_id, name, state },
    ref: parent_id ? undefined : task.goal,
    created: Date.parse(task.created_at),
    version: output?.version ?? 0,
    result: (output?.result ?? null) as Result | null,
    cost: parent_id ? undefined : task.usage?.cost,
    runs: task.runs.map(({ cause, outcome, started_at, ended_at, ignored }) => ({
      ...{ cause, outcome, fenced: ignored.length > 0 },
      started: Date.parse(started_at),
      ended: ended_at === null ? null : Date.parse(ended_at),
    })),
    reviews: task.reviews.map(({ version, decision }) => ({ version, decision })),
    steps: [],
  };
}

async function readSteps(caller: Caller, { task_id, steps }: Final): Promise<void> {
  for await (const { items } of pages<TaskLog>(caller, `/v1/tasks/${task_id}/log`)) {
    for (const { value, spilled } of items.filter(({ key, error }) => key.startsWith('step:') && !error)) {
      const whole = spilled ? await caller.get(`/v1/artifacts?ref=${encodeURIComponent(value as string)}`) : value;
      const { id, ended } = whole as Final['steps'][number];
      steps.push({ id, ended, spilled: spilled && true });
    }
  }
}

/** Adds what the public API says at the end: every task, its log, and each session's events from their start. */
export async function readBack(world: World, caller: Caller): Promise<void> {
  const { tasks } = world.history;
  for await (const { items } of pages<Page<Task>>(caller, '/v1/tasks?order=oldest&limit=500'))
    tasks.push(...items.map(finalOf));
  await each(tasks, (task) => readSteps(caller, task));
  const roots = tasks.filter(({ parent_id }) => !parent_id);
  await each(
    groupBy(roots, ({ session_id }) => session_id),
    async ([session_id, own]) => {
      // A session's stream has no end, so its trees say how far to read.
      const trees = await Promise.all(own.map(({ task_id }) => caller.get<TreePage>(`/v1/tasks/${task_id}/tree`)));
      const last = Math.max(...trees.map(({ after }) => parseInt(after)));
      const reading = newReading(world, session_id, false);
      await caller.follow(`/v1/sessions/${session_id}/events`, reading, ({ cursor }) => parseInt(cursor) >= last);
    },
  );
}

/** What the mesh says of the first roots that have not ended. It helps whoever looks for the cause. */
export function explain({ history }: World, caller: Caller): Promise<unknown[]> {
  const open = history.tasks.filter(({ parent_id, state }) => !parent_id && !isSettled(state));
  return Promise.all(open.slice(0, 20).map(({ task_id }) => caller.get(`/v1/tasks/${task_id}/why`)));
}
