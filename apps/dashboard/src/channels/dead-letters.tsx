import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { DeadLetter, Page } from '#contracts';
import { useMe } from '../api/me.js';
import { useGet } from '../api/queries.js';
import { plural } from '../format.js';
import { Badge, Card, DialogButton, Empty, Loaded, Time, Value } from '../kit/index.js';
import { linkToTask, linkWith, usePlace } from '../place.js';
import { KeyLink } from './keys.js';

const PATH = '/v1/channels/dead-letters';

export const useDeadLetters = (cursor?: string): UseQueryResult<Page<DeadLetter>> => useGet(PATH, { cursor });

function Settle({ id }: { id: string }): ReactNode {
  return (
    <div className="row">
      <DialogButton
        small
        icon="retry"
        label="Replay"
        title={`Replay dead letter ${id}?`}
        call={() => ({ path: `${PATH}/${id}/replay`, body: {} })}
      >
        <p>It is sent again, at the end of its session's channel. If it still fails, it comes back here.</p>
      </DialogButton>
      <DialogButton
        small
        look="danger"
        label="Discard"
        title={`Discard dead letter ${id}?`}
        call={() => ({ method: 'DELETE', path: `${PATH}/${id}` })}
      >
        <p>Its command is deleted, and never carried out.</p>
      </DialogButton>
    </div>
  );
}

function Letter({ letter: { id, key, command, error, attempts, failed_at } }: { letter: DeadLetter }): ReactNode {
  const { type, task_id } = (command ?? {}) as Record<string, unknown>;
  return (
    <li className="stack padded">
      <header className="row">
        <Badge tone="bad">Letter {id}</Badge>
        <span className="clip">
          <KeyLink of={key} />
        </span>
        {typeof task_id === 'string' && <a href={linkToTask(task_id)}>Its task</a>}
        <small>
          Given up <Time at={failed_at} />, after {plural(attempts, 'attempt')}
        </small>
        {useMe().role === 'admin' && <Settle id={id} />}
      </header>
      <p>{error}</p>
      <details>
        <summary>The command{typeof type === 'string' && `: ${type}`}</summary>
        <Value label={`Command of letter ${id}`} value={command} />
      </details>
    </li>
  );
}

export function DeadLetters(): ReactNode {
  const { after } = usePlace().params;
  return (
    <Card flush>
      <Loaded query={useDeadLetters(after)}>
        {({ items, next_cursor }) => (
          <>
            {items.length === 0 && next_cursor === null && (
              <Empty title={after ? 'No later dead letters' : 'No dead letters'}>
                A command that fails five times is kept here, and its session moves on.
              </Empty>
            )}
            <ul className="letters divided" aria-label="Dead letters">
              {items.map((letter) => (
                <Letter key={letter.id} letter={letter} />
              ))}
            </ul>
            {(after ?? next_cursor) && (
              <footer className="row end padded">
                {after && <a href={linkWith({ after: null })}>Back to the oldest</a>}
                {next_cursor && <a href={linkWith({ after: next_cursor })}>Later letters</a>}
              </footer>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
