import { expect } from '@jest/globals';
import { ADMIN, partitionOf, range, sessionKey, type Task } from '#contracts';
import { runsOf } from './api.js';
import type { Mesh } from './mesh.js';

export const PARTITIONS = 4;

/** Tasks of the fixture `basic` that are under way while something happens to a mesh of `PARTITIONS`. */
export function journeysOn(mesh: Mesh) {
  /** A task in each partition, standing at its gate. */
  async function setOut(capability = 'journey', mark = 'midway'): Promise<Task[]> {
    const sessions = range(1, 100).map((n) => `session-${n}`);
    const tasks = await Promise.all(
      range(0, PARTITIONS - 1).map((partition) => {
        const session_id = sessions.find((id) => partitionOf(sessionKey(ADMIN.tenant, id), PARTITIONS) === partition);
        return mesh.api.submit({ capability, session_id });
      }),
    );
    await Promise.all(tasks.map((task) => mesh.marked(task, mark)));
    return tasks;
  }

  const goOn = (tasks: Task[]) => Promise.all(tasks.map((task) => mesh.open(task)));

  /** Each has one result from one run, and has done each step and child once. */
  async function expectArrival(tasks: Task[]) {
    for (const task of tasks) {
      const done = await mesh.api.settled(task);
      expect(done).toMatchObject({ state: 'completed', output: { result: 3, version: 1 } });
      expect(runsOf(done)).toEqual(['initial:submitted']);
      expect(done.children).toHaveLength(2);
      expect((await mesh.marks(task)).map(({ what }) => what).filter((what) => what !== 'midway')).toEqual([
        'first',
        'second',
      ]);
    }
  }

  return { setOut, goOn, expectArrival };
}
