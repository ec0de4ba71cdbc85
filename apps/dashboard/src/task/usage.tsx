import type { ReactNode } from 'react';
import type { Task } from '#contracts';
import { formatDuration, formatNumber, millisIn } from '../format.js';
import { Meter, useNow } from '../kit/index.js';
import { isOpen } from '../states.js';

interface Use {
  name: string;
  used: number;
  /** A duration or a number, as `used` is. */
  limit?: string | number;
  format: (amount: number) => string;
}

/** What a task and all below it have used of its limits. */
export function Usage({ task: { usage, limits, state, created_at } }: { task: Task }): ReactNode {
  const now = useNow();
  if (!usage || !limits) return null;
  const running = usage.running_ms + (usage.running_since ? Math.max(0, now - Date.parse(usage.running_since)) : 0);
  const uses: Use[] = [
    { name: 'Budget', used: running, limit: limits.budget, format: formatDuration },
    { name: 'Cost', used: usage.cost, limit: limits.max_cost, format: formatNumber },
    { name: 'Tasks', used: usage.tasks, limit: limits.max_tasks, format: formatNumber },
    { name: 'Runs', used: usage.runs, limit: limits.max_runs, format: formatNumber },
  ];
  if (isOpen(state))
    uses.push({ name: 'Deadline', used: now - Date.parse(created_at), limit: limits.deadline, format: formatDuration });
  return (
    <dl className="usage">
      {uses.map(({ name, used, limit, format }) => {
        const share = limit === undefined ? 0 : used / (typeof limit === 'string' ? millisIn(limit) : limit);
        return (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <strong>{format(used)}</strong>{' '}
              <small>
                {limit === undefined ? 'no limit' : `of ${typeof limit === 'string' ? limit : format(limit)}`}
              </small>
              <Meter share={share} tone={share >= 1 ? 'bad' : share >= 0.8 ? 'warn' : 'busy'} />
            </dd>
          </div>
        );
      })}
    </dl>
  );
}
