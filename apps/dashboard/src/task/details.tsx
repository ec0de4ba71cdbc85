import type { ReactNode } from 'react';
import type { Task } from '#contracts';
import { AgentLink } from '../agents/parts.js';
import { taskPath } from '../api/http.js';
import { useGet } from '../api/queries.js';
import { Facts, Loaded, Notice, STATE_TONES, StateBadge, Tabs, Time } from '../kit/index.js';
import { linkToTask } from '../place.js';
import { Artifacts } from './artifacts.js';
import { History } from './history.js';
import { Moves } from './moves.js';
import { titleOf } from './names.js';
import { Output } from './output.js';
import { Parts } from './parts.js';
import { Result } from './result.js';
import { Usage } from './usage.js';

function Terms({ task }: { task: Task }): ReactNode {
  const { task_id, executor, capability, environment, priority, reviewer, depends_on, updated_at, runs } = task;
  const { goal, input, scope, constraints, acceptance, deliverables, permissions, spilled } = task;
  const run = runs.at(-1);
  return (
    <div className="stack padded">
      <Facts
        of={{
          Agent: executor && <AgentLink id={executor} />,
          Capability: capability,
          Environment: environment,
          Priority: priority,
          Reviewer: reviewer === task.parent_id ? reviewer && 'Its parent' : [reviewer].flat().join(', '),
          'Depends on': depends_on?.join(', '),
          'Policy version': run && (run.policy_version ?? 'No policy'),
          'Last change': <Time at={updated_at} />,
          Id: <code>{task_id}</code>,
        }}
      />
      <Parts of={{ goal, input, scope, constraints, acceptance, deliverables, permissions }} spilled={spilled} />
      {task.parent_id !== null && <Usage task={task} />}
    </div>
  );
}

/** The task that is selected in the tree. */
export function Details({ id, pageId }: { id: string; pageId: string }): ReactNode {
  const query = useGet<Task>(taskPath(id), undefined, { keep: true });
  return (
    <section className="card details" aria-label="Selected task" aria-busy={query.isPlaceholderData}>
      <Loaded query={query}>
        {(task) => (
          <>
            <header>
              <div className="row">
                <h2 className="clip">{titleOf(task)}</h2>
                <StateBadge state={task.state} />
              </div>
              {task.task_id !== pageId && (
                <div className="row">
                  <Moves key={task.task_id} task={task} small />
                  <a className="button" data-small href={linkToTask(task.task_id)}>
                    Open
                  </a>
                </div>
              )}
            </header>
            {task.reason && task.task_id !== pageId && (
              <Notice tone={STATE_TONES[task.state]}>{task.reason.message}</Notice>
            )}
            <Tabs
              label="About the selected task"
              tabs={[
                { id: 'history', title: 'History', panel: <History task={task} /> },
                { id: 'terms', title: 'Terms', panel: <Terms task={task} /> },
                { id: 'result', title: 'Result', count: task.output?.version, panel: <Result task={task} /> },
                { id: 'output', title: 'Output', panel: <Output key={task.task_id} task={task} /> },
                { id: 'artifacts', title: 'Artifacts', count: task.artifacts.length, panel: <Artifacts task={task} /> },
              ]}
            />
          </>
        )}
      </Loaded>
    </section>
  );
}
