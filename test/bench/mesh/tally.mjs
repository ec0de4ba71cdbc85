import { percentile } from '../harness/statistics.mjs';
import { sum } from './mesh.mjs';

/** What a flood was answered, and what came of it. */
export class Tally {
  acknowledged = new Set();
  lastRefusal = 0;
  #phase = {};
  #interval = { began: performance.now(), statuses: {}, times: [], completed: 0 };

  constructor(mesh) {
    this.mesh = mesh;
  }

  hear = (status, millis, text) => {
    for (const counts of [this.#phase, this.#interval.statuses]) counts[status] = (counts[status] ?? 0) + 1;
    if (status === '429') this.lastRefusal = performance.now();
    if (status !== '201') return;
    this.#interval.times.push(millis);
    // A copy, as a slice would keep the whole answer alive.
    this.acknowledged.add(Buffer.from(/^location: \/v1\/tasks\/(\w+)/im.exec(text)[1]).toString());
  };

  async unfinished() {
    return sum(await Promise.all(['queued', 'running'].map(this.mesh.listed)));
  }

  /** Since the last call. */
  async interval() {
    const [completed, unfinished] = await Promise.all([this.mesh.listed('completed'), this.unfinished()]);
    const { began, statuses, times, completed: before } = this.#interval;
    this.#interval = { began: performance.now(), statuses: {}, times: [], completed };
    const { 201: taken = 0, 429: refused = 0, unsent = 0, ...others } = statuses;
    const perSecond = (count) => Math.round((count * 1000) / (performance.now() - began));
    return {
      '201/s': perSecond(taken),
      '429/s': perSecond(refused),
      'Unsent/s': perSecond(unsent),
      Others: sum(Object.values(others)),
      'Done/s': perSecond(completed - before),
      '201 p99 ms': Math.round(percentile(times, 99) ?? 0),
      Unfinished: unfinished,
    };
  }

  /** Ends a phase, and gives its counts. */
  close() {
    const statuses = this.#phase;
    this.#phase = {};
    return { statuses, sent: sum(Object.values(statuses)) - (statuses.unsent ?? 0) };
  }
}

/** By the public API. Throws unless the flood's users have just the tasks that were acknowledged, all completed. */
export async function assertAllFinished({ call, programs }, tally) {
  await programs.until('all have finished', async () => (await tally.unfinished()) === 0);
  const missing = new Set(tally.acknowledged);
  let unacknowledged = 0;
  for (let cursor = ''; cursor !== null;) {
    const page = await call('GET', `/v1/tasks/summaries?limit=500${cursor && `&cursor=${encodeURIComponent(cursor)}`}`);
    for (const { task_id, owner, state } of page.items) {
      if (state !== 'completed') throw new Error(`Task ${task_id} is ${state}`);
      if (owner.startsWith('user-') && !missing.delete(task_id)) unacknowledged += 1;
    }
    cursor = page.next_cursor;
  }
  if (missing.size + unacknowledged > 0)
    throw new Error(`${missing.size} acknowledged tasks are missing, and ${unacknowledged} others were made`);
  return tally.acknowledged.size;
}
