import type { ReactNode } from 'react';
import type { Task } from '#contracts';
import { taskPath } from '../api/http.js';
import { actsFor, useMe } from '../api/me.js';
import { DialogButton } from '../kit/index.js';
import { FAILED, isOpen } from '../states.js';
import { titleOf } from './names.js';

export function Moves({ task, small }: { task: Task; small?: boolean }): ReactNode {
  const { task_id, state, owner } = task;
  if (!actsFor(useMe(), owner)) return null;
  const name = <strong>{titleOf(task)}</strong>;
  if (isOpen(state)) {
    return (
      <DialogButton
        key="cancel"
        small={small}
        look="danger"
        icon="stop"
        label="Cancel"
        title="Cancel this task?"
        confirm="Cancel the task"
        call={() => ({ path: taskPath(task_id, '/cancel'), body: {} })}
      >
        <p>{name} and every open task below it are stopped. This cannot be undone.</p>
      </DialogButton>
    );
  }
  if (!FAILED.includes(state)) return null;
  return (
    <DialogButton
      key="retry"
      small={small}
      icon="retry"
      label="Retry"
      title="Retry this task?"
      confirm="Retry the task"
      call={() => ({ path: taskPath(task_id, '/retry'), body: {} })}
    >
      <p>{name} is tried again, and so are the tasks above it that it failed. What succeeded is kept.</p>
    </DialogButton>
  );
}
