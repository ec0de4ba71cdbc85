import type { ReactNode } from 'react';
import type { Task } from '#contracts';
import { taskPath } from '../api/http.js';
import { useGet } from '../api/queries.js';
import { Card, CopyButton, Icon, isShown, Loaded, Name, Page, StateBadge, Time } from '../kit/index.js';
import { linkTo, linkToTask, usePlace } from '../place.js';
import { Details } from './details.js';
import { Moves } from './moves.js';
import { goalOf, titleOf } from './names.js';
import { TreeCard } from './tree-card.js';
import { Usage } from './usage.js';
import { WhyCard } from './why.js';
import './task.css';
import './tree.css';

function Trail({ root }: { root?: Task }): ReactNode {
  return (
    <nav className="trail" aria-label="Above this task">
      <a href={linkTo('/tasks')}>Tasks</a>
      <Icon name="chevron" />
      {root && (
        <>
          <a className="clip" href={linkToTask(root.task_id)}>
            {titleOf(root)}
          </a>
          <Icon name="chevron" />
        </>
      )}
    </nav>
  );
}

function About({ task_id, owner, team, session_id, created_at }: Task): ReactNode {
  return (
    <div className="meta">
      <span className="id">
        <code>{task_id}</code>
        <CopyButton text={task_id} label="Copy the id" />
      </span>
      <span>
        Owner{' '}
        <a href={linkTo('/tasks', { owner })}>
          <Name of={owner} />
        </a>
      </span>
      {team && (
        <span>
          Team <a href={linkTo('/tasks', { team })}>{team}</a>
        </span>
      )}
      <a href={linkTo('/tasks', { session_id })} title={session_id}>
        Session
      </a>
      <span>
        Created <Time at={created_at} />
      </span>
    </div>
  );
}

function LoadedTask({ task }: { task: Task }): ReactNode {
  const selected = usePlace().params.task ?? task.task_id;
  // A root is read by its page already, under the same key.
  const root = useGet<Task>(taskPath(task.root_id), undefined, { enabled: task.parent_id !== null }).data;
  return (
    <Page
      title={titleOf(task)}
      trail={<Trail root={task.parent_id === null ? undefined : root} />}
      badge={<StateBadge state={task.state} />}
      about={
        <>
          <p className="goal clip">{goalOf(task)}</p>
          <About {...task} />
        </>
      }
      actions={<Moves task={task} />}
    >
      <div className="panes">
        <WhyCard task={task} />
        {root && (
          <Card title="Used by the tree">
            <Usage task={root} />
          </Card>
        )}
      </div>
      <div className="panes">
        <TreeCard rootId={task.root_id} rootName={root && titleOf(root)} selected={selected} />
        <Details id={selected} pageId={task.task_id} />
      </div>
    </Page>
  );
}

export function TaskPage({ id }: { id: string }): ReactNode {
  const query = useGet<Task>(taskPath(id));
  const content = <Loaded query={query}>{(task) => <LoadedTask task={task} />}</Loaded>;
  if (isShown(query)) return content;
  return (
    <Page title="Task" trail={<Trail />}>
      <Card flush>{content}</Card>
    </Page>
  );
}
