import { taskStateToJSON } from '@a2a-js/sdk';
import type { FastifyReply } from 'fastify';
import { isTaskId, noSuchTask, type Bearer, type Me, type Overview } from '#contracts';
import { persist, type Mesh } from '#service';
import { news, note } from '#telemetry/tracing';
import type { Trail } from '../audit-trail/index.js';
import type { Backend } from '../backend.js';
import type { Feed } from '../events/feed.js';
import type { Hold, Holds } from '../events/holds.js';
import type { SessionReader } from '../events/session-reader.js';
import type { Pushes } from '../push/index.js';
import type { Tasks } from '../tasks/tasks.js';
import { standingIn, statusOf } from './status.js';

export interface Services extends Pick<Mesh, 'log'> {
  backend: Backend;
  feed: Feed;
  holds: Holds;
  pushes: Pushes;
  reader: SessionReader;
  tasks: Tasks;
  trail: Trail;
  publicUrl?: string;
}

/** Whom a task is shown to. */
export interface Audience {
  backend: Backend;
  by: Bearer;
  /** The gateway's URL as they know it. */
  base: string;
}

/** One request to one agent or team. */
export interface Call extends Services, Audience {
  me: Me;
  name: string;
  version: string;
  reply: FastifyReply;
}

/** A task that was sent to another agent or team looks missing, as does another user's. */
export async function overviewOf({ backend, by, name }: Call, task_id: string): Promise<Overview> {
  const overview = isTaskId(task_id) ? await backend.state('overview', { by, task_id }) : null;
  if (!overview || (overview.task.team ?? overview.task.agent) !== name) throw noSuchTask(task_id);
  note(() => news.a2aTask(task_id, overview.task.session_id, taskStateToJSON(statusOf(standingIn(overview)).state)));
  return overview;
}

/** Waits out an outage for as long as the client does. Its task has started, and a 503 would have it send again. */
export const whileHeld = <T>(hold: Hold | undefined, attempt: () => Promise<T>): Promise<T> =>
  persist(attempt, () => hold !== undefined && !hold.ended);
