import type { ReactNode } from 'react';
import type { TaskSummary } from '#contracts';
import { plural } from '../format.js';
import { Button, Card, Empty, Loaded, Page, StateBadge, Table, Time, type Column } from '../kit/index.js';
import { go, linkTo, linkToTask, linkWith, setParams, usePlace } from '../place.js';
import { titleOf } from '../task/names.js';
import { Filters, Views } from './filters.js';
import { FILTERS, useSearch, type Found } from './search.js';
import './tasks.css';

const only = (param: string, value: string | null): ReactNode =>
  value === null ? (
    <span className="muted">–</span>
  ) : (
    <a className="plain" href={linkWith({ [param]: value })} title={`Only tasks of the ${param} ${value}`}>
      {value}
    </a>
  );

function Summary({ task }: { task: TaskSummary }): ReactNode {
  const { task_id, parent_id, child_count, reason, goal } = task;
  return (
    <a className="summary" href={linkToTask(task_id)}>
      <span className="clip">
        {parent_id !== null && <span className="child" role="img" aria-label="A child:" />}
        <strong>{titleOf(task)}</strong> <span className="muted">{goal}</span>
      </span>
      <small className="clip">
        <code>{task_id}</code>
        {child_count > 0 && ` · ${plural(child_count, 'subtask')}`}
        {reason && ` · ${reason.message}`}
      </small>
    </a>
  );
}

const COLUMNS: Column<TaskSummary>[] = [
  { title: 'State', cell: ({ state }) => <StateBadge state={state} /> },
  { title: 'Task', grow: true, cell: (task) => <Summary task={task} /> },
  { title: 'Agent', minor: true, cell: ({ executor }) => only('agent', executor) },
  { title: 'Team', minor: true, cell: ({ team }) => only('team', team) },
  { title: 'Owner', minor: true, cell: ({ owner }) => only('owner', owner) },
  { title: 'Created', right: true, minor: true, cell: ({ created_at }) => <Time at={created_at} /> },
  { title: 'Changed', right: true, cell: ({ updated_at }) => <Time at={updated_at} /> },
];

function Nothing(): ReactNode {
  const { params } = usePlace();
  if (![...FILTERS, 'cursor'].some((name) => params[name])) {
    return (
      <Empty icon="tasks" title="No tasks yet">
        Submit one with <code>handbrain run</code>, and it appears here.
      </Empty>
    );
  }
  return (
    <Empty icon="search" title="No task matches">
      <Button onClick={() => go(linkTo('/tasks'))}>Clear the filters</Button>
    </Empty>
  );
}

function Results({ items, next_cursor, searching }: Found): ReactNode {
  const { cursor } = usePlace().params;
  if (items.length === 0 && !searching) return <Nothing />;

  function turnTo(cursor: string | null): void {
    setParams({ cursor });
    scrollTo(0, 0);
  }

  return (
    <>
      <Table label="Tasks" columns={COLUMNS} rows={items} keyOf={({ task_id }) => task_id} />
      <footer className="row pager">
        <span className="muted" role="status">
          {searching ? 'Searching…' : plural(items.length, 'task') + (next_cursor === null ? '' : ', and more')}
        </span>
        {cursor && (
          <Button small onClick={() => turnTo(null)}>
            First page
          </Button>
        )}
        {next_cursor !== null && (
          <Button small busy={searching} onClick={() => turnTo(next_cursor)}>
            Next page
          </Button>
        )}
      </footer>
    </>
  );
}

export function TaskList(): ReactNode {
  const search = useSearch(usePlace().params);
  return (
    <Page title="Tasks" actions={<Views />}>
      <Filters />
      <Card flush>
        <Loaded query={search}>{(found) => <Results {...found} />}</Loaded>
      </Card>
    </Page>
  );
}
