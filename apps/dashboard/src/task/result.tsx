import type { ReactNode } from 'react';
import type { Package, Task } from '#contracts';
import { taskPath } from '../api/http.js';
import { useGet } from '../api/queries.js';
import { Empty, Loaded, Notice, SelectFilter, Time } from '../kit/index.js';
import { usePlace } from '../place.js';
import { Entries, fromReview } from './history.js';
import { Parts } from './parts.js';

export function Result({ task }: { task: Task }): ReactNode {
  const latest = task.output?.version ?? 0;
  const chosen = usePlace().params.version;
  const version = chosen ?? String(latest);
  const query = useGet<Package>(taskPath(task.task_id, '/package'), { version }, { every: false, enabled: latest > 0 });
  if (latest === 0) return <Empty icon="clock" title="No result has been submitted" />;

  const options: Record<string, string> = { '': `Version ${latest} (latest)` };
  for (let earlier = 1; earlier < latest; earlier++) options[earlier] = `Version ${earlier}`;
  const reviews = task.reviews.filter((review) => String(review.version) === version);
  return (
    <div className="stack padded">
      <div className="meta">
        <SelectFilter param="version" label="Version of the result" options={options} />
        {query.data && (
          <span>
            From {query.data.origin_agent}, <Time at={query.data.timestamp} />
          </span>
        )}
        {typeof query.data?.payload.confidence === 'number' && <span>Confidence {query.data.payload.confidence}</span>}
      </div>
      {version === String(latest) && task.stale && <Notice>It rests on something that was reworked.</Notice>}
      {version === String(latest) && task.unmet && <Notice>It misses its criteria: {task.unmet.join('; ')}</Notice>}
      {reviews.length > 0 && <Entries entries={reviews.map((review) => fromReview(review, task))} />}
      <Loaded query={query}>
        {({ payload: { result, key_reasoning, open_questions, sources, spilled } }) => (
          <Parts of={{ result: result ?? 'null', open_questions, key_reasoning, sources }} spilled={spilled} />
        )}
      </Loaded>
    </div>
  );
}
