import type { ReactNode } from 'react';
import type * as C from '#contracts';
import { useGet } from '../api/queries.js';
import { Card, Empty, Loaded, Page, StateBadge, Table, TextFilter, Time, type Column } from '../kit/index.js';
import { usePlace } from '../place.js';

const COLUMNS: Column<C.Task>[] = [
  { title: 'State', cell: ({ state }) => <StateBadge state={state} /> },
  { title: 'Task', grow: true, cell: ({ task_id }) => <code>{task_id}</code> },
  { title: 'Owner', minor: true, cell: ({ owner }) => owner },
  { title: 'Created', right: true, cell: ({ created_at }) => <Time at={created_at} /> },
];

export function Tasks(): ReactNode {
  const tasks = useGet<C.Page<C.Task>>('/v1/tasks', { owner: usePlace().params.owner }, { keep: true });
  return (
    <Page title="Tasks" actions={<TextFilter param="owner" label="Owner" />}>
      <Card flush>
        <Loaded query={tasks}>
          {({ items }) => (
            <Table
              label="Tasks"
              columns={COLUMNS}
              rows={items}
              keyOf={(task) => task.task_id}
              empty={<Empty title="No tasks" />}
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
