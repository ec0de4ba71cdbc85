import type { ReactNode } from 'react';
import type { InboxItem, Package } from '#contracts';
import { taskPath } from '../api/http.js';
import { useGet } from '../api/queries.js';
import { formatNumber } from '../format.js';
import { Button, DialogButton, Field, Loaded, Value } from '../kit/index.js';
import type { Moves } from './moves.js';

const LISTS = [
  ['open_questions', 'Open questions'],
  ['key_reasoning', 'Key reasoning'],
  ['sources', 'Sources'],
] as const;

function Stored({ reference }: { reference: string }): ReactNode {
  const stored = useGet<unknown>('/v1/artifacts', { ref: reference }, { every: false });
  return <Loaded query={stored}>{(value) => <Value label="Result" value={value} />}</Loaded>;
}

function Payload({ origin_agent, version, payload }: Package): ReactNode {
  const { result, confidence, spilled } = payload;
  // A reference to a part of an artifact has a `#`, and is shown as it is.
  const isStored = spilled?.includes('result') && typeof result === 'string' && !result.includes('#');
  return (
    <>
      <small>
        Version {version}, from {origin_agent}
        {confidence !== null && `, with a confidence of ${formatNumber(confidence)}`}
      </small>
      {isStored ? <Stored reference={result} /> : <Value label="Result" value={result} />}
      {LISTS.filter(([field]) => payload[field].length > 0).map(([field, title]) => (
        <details key={field} open={field === 'open_questions'}>
          <summary>
            {title} <span className="count">{payload[field].length}</span>
          </summary>
          <Value label={title} value={payload[field]} />
        </details>
      ))}
    </>
  );
}

/** The version of the result that the item names, which is the one that a verdict holds for. */
export function Submission({ item: { task_id, version } }: { item: InboxItem }): ReactNode {
  const submitted = useGet<Package>(taskPath(task_id, '/package'), { version }, { every: false });
  return <Loaded query={submitted}>{(found) => <Payload {...found} />}</Loaded>;
}

export function Verdict({ item: { kind, version }, moves }: { item: InboxItem; moves: Moves }): ReactNode {
  return (
    <div className="row">
      <Button look="primary" icon="check" busy={moves.busy} onClick={() => moves.make('accept', { version })}>
        {kind === 'review' ? 'Accept' : 'Sign off'}
      </Button>
      <DialogButton
        icon="retry"
        label="Rework"
        title={`Send version ${String(version)} back`}
        confirm="Send back"
        call={({ reason }) => moves.callFor('rework', { reason, version })}
      >
        <Field label="What is wrong?" hint="The agent reads this, and submits another version.">
          <textarea name="reason" required rows={4} />
        </Field>
      </DialogButton>
    </div>
  );
}
