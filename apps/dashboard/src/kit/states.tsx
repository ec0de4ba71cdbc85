import type { ReactNode } from 'react';
import { isTemporary, reachable } from '../api/http.js';
import { useStore } from '../store.js';
import type { Tone } from './badge.js';
import { Button } from './button.js';
import { Icon, type IconName } from './icon.js';

export function Empty({
  icon = 'done',
  title,
  children,
}: {
  icon?: IconName;
  title: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      {children && <div className="muted">{children}</div>}
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

export function Notice({ tone = 'warn', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <div className="notice" data-tone={tone} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon name={tone === 'good' ? 'done' : 'alert'} />
      <div>{children}</div>
    </div>
  );
}

export interface Query<T> {
  data: T | undefined;
  error: Error | null;
  refetch: () => unknown;
}

/** Whether `Loaded` shows its data. */
export const isShown = ({ data, error }: Query<unknown>): boolean =>
  data !== undefined && (!error || isTemporary(error));

/** A query's data, or that it is loading or has failed. Through an outage the last answer stays, marked as old. */
export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ReactNode }): ReactNode {
  const { data, error, refetch } = query;
  const connected = useStore(reachable);
  if (error && !isShown(query)) {
    return (
      <div role="alert">
        <Empty icon="alert" title="This could not be loaded">
          <p>{error.message}</p>
          <Button icon="retry" onClick={() => void refetch()}>
            Try again
          </Button>
        </Empty>
      </div>
    );
  }
  if (data === undefined) return <Loading />;
  return (
    <>
      {error && connected && <Notice>This may be out of date. {error.message}</Notice>}
      {children(data)}
    </>
  );
}
