import { queueOf, takesNewRuns, type Directory, type DirectoryEntry } from '#contracts';
import type { Draft } from '../draft.js';
import { endRun, forbidden, hasLiveRun } from '../tasks/tasks.js';
import { queueTurn } from '../turns/turns.js';
import { currentRoute, routeOf } from './routing.js';

/** Ends the live run, so that a new one goes on from its journal on the agent's current version. */
export function moveToCurrentVersion(d: Draft, taskId: string, user: string): string {
  const held = d.read(taskId);
  if (!hasLiveRun(held)) throw forbidden(held, 'It has no run under way, and a new run takes the current version.');
  const { version } = currentRoute(d, held);
  if (version === routeOf(held).version) throw forbidden(held, `Its run is on version ${version}, the current one.`);
  const task = d.edit(taskId);
  endRun(d, task, 'canceled', { message: `Moved to version ${version} by ${user}` });
  task.cause = 'reassign';
  if (task.state !== 'waiting') queueTurn(d, task);
  return version;
}

const overlap = (a: DirectoryEntry, b: DirectoryEntry): boolean =>
  a.agent_id === b.agent_id || a.capabilities.some(({ name }) => b.capabilities.some((other) => other.name === name));

/**
 * Says whether the turns that wait in a queue should be routed again, or be told why they wait. If so, the answer
 * is text that stays the same until there is a new reason to.
 */
export function reasonToReroute(directories: Iterable<[string, Directory]>, queue: string): string | undefined {
  const standing = (entries: DirectoryEntry[]): string =>
    JSON.stringify(
      entries.map((one) => [one.agent_id, one.version, one.environment, one.online, one.maintenance, one.withdrawn]),
    );
  const all: DirectoryEntry[] = [];
  for (const [tenant, { agents }] of directories) {
    all.push(...agents);
    const own = agents.find((a) => queueOf(tenant, a.agent_id, a.version, a.environment) === queue);
    if (!own) continue;
    const rivals = agents.filter((other) => other.environment === own.environment && overlap(own, other));
    const isNewer = (other: DirectoryEntry): boolean => other.agent_id === own.agent_id && other.since > own.since;
    return takesNewRuns(own) && !rivals.filter(isNewer).some(takesNewRuns) ? undefined : standing(rivals);
  }
  return standing(all);
}
