import { useEffect, useId, type ReactNode } from 'react';

interface PageProps {
  title: string;
  /** Over the title. */
  trail?: ReactNode;
  /** Beside the title. */
  badge?: ReactNode;
  /** Under the title. */
  about?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, trail, badge, about, actions, children }: PageProps): ReactNode {
  useEffect(() => {
    document.title = `${title.slice(0, 80)} · Handbrain`;
  }, [title]);
  return (
    <div className="page">
      <header>
        <div>
          {trail}
          <div className="row">
            <h1>{title}</h1>
            {badge}
          </div>
          {about && <div className="muted">{about}</div>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

interface CardProps {
  title?: ReactNode;
  actions?: ReactNode;
  /** Its content, such as a table, reaches to its edges. */
  flush?: boolean;
  children: ReactNode;
}

export function Card({ title, actions, flush, children }: CardProps): ReactNode {
  const heading = useId();
  return (
    <section className="card" aria-labelledby={title ? heading : undefined}>
      {title && (
        <header>
          <h2 id={heading}>{title}</h2>
          {actions && <div className="row">{actions}</div>}
        </header>
      )}
      {flush ? children : <div className="stack padded">{children}</div>}
    </section>
  );
}

/** Names and their values. One with no value is left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(of)
        .filter(([, value]) => Boolean(value) || value === 0)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
