import type { ReactNode } from 'react';
import type { InboxItem, Page, Task } from '#contracts';
import { taskPath } from '../api/http.js';
import { useGet } from '../api/queries.js';
import { inWords } from '../format.js';
import { Card, Empty, Facts, Loaded, Name, StateBadge, Time } from '../kit/index.js';
import { linkToTask, linkWith, usePlace } from '../place.js';
import { goalOf, titleOf } from '../task/names.js';
import { InboxEntry } from './item.js';

/** Names an item in the address. Its kind tells a review from the sign-off that follows it. */
export const nameOf = ({ kind, item_id }: InboxItem): string => `${kind}.${item_id}`;

export const linkToItem = (item: InboxItem, cursor?: string): string => linkWith({ item: nameOf(item), cursor });

function LastMove({ task: { moves, reviews } }: { task: Task }): ReactNode {
  const made = [...moves, ...reviews.map((review) => ({ ...review, move: review.decision }))];
  const last = made.sort((a, b) => a.timestamp.localeCompare(b.timestamp)).at(-1);
  return (
    last && (
      <p>
        The last move on its task: {inWords(last.move).toLowerCase()}, by {last.by.replace(/^user:/, '')},{' '}
        <Time at={last.timestamp} />.
      </p>
    )
  );
}

/** The controls that had the focus are gone. */
function takeLostFocus(element: HTMLElement | null): void {
  if (document.activeElement === document.body) element?.focus();
}

function Settled({ task, next }: { task: Task; next?: InboxItem }): ReactNode {
  const { cursor } = usePlace().params;
  return (
    <div role="status">
      <Empty title="This has been settled">
        <LastMove task={task} />
        {next && (
          <a className="button" href={linkToItem(next, cursor)} ref={takeLostFocus}>
            Next item
          </a>
        )}
      </Empty>
    </div>
  );
}

/** The item that the address names, under its task. One that is not listed is looked for in its tree. */
export function Chosen({ name, items }: { name: string; items: InboxItem[] }): ReactNode {
  const [kind, taskId = ''] = name.split('.');
  const listed = items.find((item) => nameOf(item) === name);
  const task = useGet<Task>(taskPath(taskId || name));
  const query = { root_id: task.data?.root_id, kind, limit: 500 };
  const inTree = useGet<Page<InboxItem>>('/v1/inbox', query, { enabled: !listed && task.data !== undefined });
  const title = task.data ? (goalOf(task.data) ?? titleOf(task.data)) : 'Task';

  return (
    <Card
      flush
      title={
        <a className="clip" href={linkToTask(taskId)}>
          {title}
        </a>
      }
      actions={task.data && <StateBadge state={task.data.state} />}
    >
      <Loaded query={task}>
        {(found) => (
          <>
            <div className="inbox-task padded">
              <Facts
                of={{
                  Agent: found.executor,
                  Team: found.team,
                  Owner: <Name of={found.owner} />,
                  Created: <Time at={found.created_at} />,
                }}
              />
            </div>
            <Loaded
              query={listed ? { data: { items, next_cursor: null }, error: null, refetch: task.refetch } : inTree}
            >
              {(page) => {
                const item = page.items.find((one) => nameOf(one) === name);
                return item ? <InboxEntry item={item} /> : <Settled task={found} next={items[0]} />;
              }}
            </Loaded>
          </>
        )}
      </Loaded>
    </Card>
  );
}
