import type { Bearer, Snapshot } from '#contracts';
import type { Backend } from '../backend.js';
import type { Notification } from './courier.js';

export function notificationsOf(
  _backend: Backend,
  _by: Bearer,
  { task }: Snapshot,
  _version: string,
): Promise<Notification[]> {
  const body = JSON.stringify({
    statusUpdate: { taskId: task.task_id, contextId: task.session_id, status: { state: task.state } },
  });
  return Promise.resolve([
    { key: task.state, render: () => Promise.resolve({ body, contentType: 'application/a2a+json' }) },
  ]);
}
