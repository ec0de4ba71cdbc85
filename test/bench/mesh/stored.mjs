import { join } from 'node:path';
import wide from '../contestants/wide.mjs';
import { contest } from '../harness/contest.mjs';
import { check } from '../harness/load.mjs';
import { withPrograms } from '../harness/programs.mjs';
import { print } from '../harness/report.mjs';
import task from '../workloads/task.mjs';
import { repeat, withMesh } from './mesh.mjs';

const IN_FLIGHT = 256;

/** Gives the id of the oldest task. */
async function fill(mesh, count) {
  const { task_id } = await mesh.call('POST', '/v1/tasks?wait=1m', { capability: 'echo' });
  const [before, began] = [await mesh.redisBytes(), performance.now()];
  await repeat(count, IN_FLIGHT, () => check(mesh.task));
  console.log(
    `\n${count} finished tasks, 200 B in and out, made in ${((performance.now() - began) / 1000).toFixed(0)} s`,
  );
  print("Redis's used_memory per task", `${Math.round(((await mesh.redisBytes()) - before) / count)} B`);
  return task_id;
}

/** The full mesh starts again for each run, or its code would be compiled further than the empty one's. */
export function run(options, interrupted) {
  return withPrograms('Stored tasks', interrupted, async (_, dir) => {
    const data = join(dir, 'full');
    const oldest = await withMesh({ ...options, data }, interrupted, (mesh) => fill(mesh, options.stored));
    async function start(setup) {
      const system = await wide.start({ ...setup, data });
      const response = await fetch(`${system.url}/v1/tasks/${oldest}`, { headers: system.headers });
      if ((await response.json()).state !== 'completed') throw new Error('The stored tasks are gone');
      return system;
    }
    const contestants = [
      { name: 'Full', rivals: ['Empty'], start },
      { name: 'Empty', start: wide.start },
    ];
    await contest(contestants, [task], options, interrupted);
  });
}
