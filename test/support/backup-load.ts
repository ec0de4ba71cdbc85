import { expect } from '@jest/globals';
import type { Cluster, Redis } from 'ioredis';
import { range, type Task, type TaskLog } from '#contracts';
import { createClient } from '#sdk';
import type { Api } from './api.js';
import { contentsOf, disagreementsIn } from './backups.js';
import type { Mesh } from './mesh.js';
import { until } from './up.js';

const CLIENTS = 4;
const MOST = 400;
const GLUE = '+';

/** Every other one is spilled, in halves too. */
const textOf = (nth: number): string => `${nth} `.padEnd(nth % 2 ? 10_000 : 20, 'word');

/**
 * Takes the backup while teams of the agents in `backup.mjs` work, and short tasks come and go by retention.
 * Gives the roots that were acknowledged before it began.
 */
export async function underLoad(api: Api, backUp: () => Promise<unknown>): Promise<Task[]> {
  const team = { name: 'crew', leader: 'foreman', context_cap: 4096, stop_conditions: { max_retries: 20 } };
  await api.call('PUT', '/v1/teams/crew', { team });
  const roots: Task[] = [];
  let [sent, ended, most] = [0, 0, MOST];
  async function client(): Promise<void> {
    while (sent < most) {
      const nth = sent++;
      const session_id = `session-${nth % 9}`;
      const root = await api.submit({ team: 'crew', session_id, goal: String(nth), input: textOf(nth) });
      roots.push(root);
      await api.submit({ agent: 'shouter', session_id, input: 'brief', sign_off: 'auto' });
      const { questions } = await until('it asks', async () => {
        const task = await api.get(`/v1/tasks/${root.task_id}?wait=5s`);
        return task.state === 'input_required' && task;
      });
      await api.call('POST', `/v1/tasks/${root.task_id}/answer`, {
        question_id: questions[0]?.question_id,
        answer: GLUE,
      });
      ended += 1;
    }
  }
  const clients = Promise.all(range(1, CLIENTS).map(client));
  await Promise.race([clients, until('the load is under way', () => ended >= CLIENTS)]);
  const acknowledged = [...roots];
  await backUp().finally(() => (most = 0));
  await clients;
  return acknowledged;
}

/** The mesh runs on what was restored, and has no worker yet. */
export async function expectToFinish(mesh: Mesh, acknowledged: Task[]): Promise<void> {
  const { api } = mesh;
  const tasks = await api.list({ team: 'crew' });
  const roots = tasks.filter(({ parent_id }) => parent_id === null);
  expect(roots.map(({ task_id }) => task_id)).toEqual(
    expect.arrayContaining(acknowledged.map(({ task_id }) => task_id)),
  );
  expect(roots.filter(({ state }) => state !== 'completed')).not.toEqual([]);
  const stored = new Set<string>();
  for (const { task_id } of tasks)
    for (const { key } of (await api.get<TaskLog>(`/v1/tasks/${task_id}/log`)).items) stored.add(`${task_id} ${key}`);
  expect(stored).toContain(`${acknowledged[0]?.task_id} step:"measure"`);

  await mesh.worker(['backup']);
  const client = createClient({ url: api.url, token: api.token });
  const finish = async (root: Task): Promise<void> => {
    await until('it is completed', async () => {
      const { state, questions } = await client.get(root.task_id, { wait: '5s' });
      if (state === 'input_required') await client.answer(root.task_id, String(questions[0]?.question_id), GLUE);
      return state === 'completed';
    });
    const text = textOf(Number(root.goal)).toUpperCase();
    const result = text.slice(0, text.length / 2) + GLUE + text.slice(text.length / 2);
    expect((await client.get(root.task_id)).output?.result).toBe(result);
  };
  await Promise.all(roots.map(finish));

  const marks = (await Promise.all(roots.map((root) => mesh.marks(root)))).flat();
  const ran = marks.map(({ task_id, what }) => `${task_id} step:"${what}"`);
  expect(ran).not.toEqual([]);
  expect(ran.filter((step) => stored.has(step))).toEqual([]);
  expect(await api.list({ team: 'crew', state: 'completed' })).toHaveLength(roots.length);
  expect(await api.list({ team: 'crew', state: 'accepted' })).toHaveLength(2 * roots.length);
}

export async function expectToAgree(redis: Redis | Cluster): Promise<void> {
  const contents = await contentsOf(redis);
  expect(Object.keys(contents).filter((key) => key.includes(':tree:')).length).toBeGreaterThan(CLIENTS);
  expect(disagreementsIn(contents)).toEqual([]);
}
