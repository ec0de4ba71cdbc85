import type { ReactNode } from 'react';
import { seesAll, useMe } from '../api/me.js';
import { inWords } from '../format.js';
import { Button, SelectFilter, TextFilter } from '../kit/index.js';
import { linkWith, setParams, usePlace } from '../place.js';
import { STATES } from '../states.js';

const NO_VIEW = { state: undefined, idle_for: undefined, order: undefined };

const VIEWS: Record<string, Partial<Record<keyof typeof NO_VIEW, string>>> = {
  All: {},
  Open: { state: 'open' },
  Stuck: { state: 'open', idle_for: '5m', order: 'oldest' },
  Failed: { state: 'failed' },
};

const STATE_OPTIONS = {
  '': 'Any state',
  open: 'Open',
  ...Object.fromEntries(STATES.map((state) => [state, inWords(state)])),
  failed: 'Failed or rejected',
};

const IDLE_OPTIONS = {
  '': 'Changed any time',
  ...Object.fromEntries(['1m', '5m', '1h', '1d'].map((time) => [time, `Unchanged for ${time}`])),
};

/** The filters that are most often wanted, by one click. */
export function Views(): ReactNode {
  const { state, idle_for } = usePlace().params;
  return (
    <nav className="segments" aria-label="Views">
      {Object.entries(VIEWS).map(([name, view]) => (
        <a
          key={name}
          className="button"
          data-look="quiet"
          data-small
          href={linkWith({ ...NO_VIEW, ...view })}
          aria-current={view.state === state && view.idle_for === idle_for}
        >
          {name}
        </a>
      ))}
    </nav>
  );
}

export function Filters(): ReactNode {
  const { params } = usePlace();
  const everyone = seesAll(useMe());
  return (
    <div className="stack filters" role="search">
      <div className="row">
        <TextFilter search param="q" label="Search by id, name, goal, session or owner" />
        {everyone && <TextFilter param="owner" label="Owner" />}
        <TextFilter param="agent" label="Agent" />
        <TextFilter param="team" label="Team" />
      </div>
      <div className="row">
        <SelectFilter param="state" label="State" options={STATE_OPTIONS} />
        <SelectFilter param="idle_for" label="Last change" options={IDLE_OPTIONS} />
        <SelectFilter param="roots" label="Level" options={{ '': 'Roots and children', true: 'Roots only' }} />
        <SelectFilter param="order" label="Order" options={{ '': 'Newest first', oldest: 'Oldest first' }} />
        {Object.entries({ session_id: 'Session', root_id: 'Tree' }).map(
          ([param, name]) =>
            params[param] && (
              <Button key={param} icon="close" title="Remove this filter" onClick={() => setParams({ [param]: null })}>
                <span className="clip">
                  {name}: {params[param]}
                </span>
              </Button>
            ),
        )}
      </div>
    </div>
  );
}
