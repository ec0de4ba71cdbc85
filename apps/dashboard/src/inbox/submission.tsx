import type { ReactNode } from 'react';
import type { InboxItem, Overflow, Package } from '#contracts';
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

/** What did not fit the team's cap on context is an artifact. */
function Stored({ label, reference }: { label: string; reference: string }): ReactNode {
  const stored = useGet<unknown>('/v1/artifacts', { ref: reference }, { every: false });
  return <Loaded query={stored}>{(value) => <Value label={label} value={value} />}</Loaded>;
}

function List({
  field,
  title,
  payload,
}: { field: (typeof LISTS)[number][0]; title: string } & Pick<Package, 'payload'>): ReactNode {
  const isStub = (_: unknown, nth: number): boolean => payload.spilled?.includes(`${field}/${nth}`) ?? false;
  const items = payload[field].filter((item, nth) => !isStub(item, nth));
  const rests = payload[field].filter(isStub) as Overflow[];
  const count = rests.reduce((sum, { more }) => sum + more, items.length);
  if (count === 0) return null;
  return (
    <details open={field === 'open_questions'}>
      <summary>
        {title} <span className="count">{formatNumber(count)}</span>
      </summary>
      {items.length > 0 && <Value label={title} value={items} />}
      {rests.map(({ ref }) => (
        <Stored key={ref} label={`${title}, continued`} reference={ref} />
      ))}
    </details>
  );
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
      {isStored ? <Stored label="Result" reference={result} /> : <Value label="Result" value={result} />}
      {LISTS.map(([field, title]) => (
        <List key={field} field={field} title={title} payload={payload} />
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
