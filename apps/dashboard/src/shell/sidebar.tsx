import type { ReactNode } from 'react';
import type { InboxItem, Page } from '#contracts';
import { reachable } from '../api/http.js';
import { useMe } from '../api/me.js';
import { useGet } from '../api/queries.js';
import { signOut } from '../api/sign-in.js';
import { inWords } from '../format.js';
import { Button, Icon } from '../kit/index.js';
import logo from '../logo.svg';
import { linkTo } from '../place.js';
import { useStore } from '../store.js';
import type { Section } from './sections.js';
import { ThemeSwitch } from './theme.js';

const MOST_COUNTED = 99;

/** Counts what blocks work. Failures and sign-offs, which are listed last, do not. */
function InboxCount(): ReactNode {
  const { data } = useGet<Page<InboxItem>>('/v1/inbox', { limit: MOST_COUNTED + 1 });
  const count = data?.items.filter(({ kind }) => kind !== 'sign_off' && kind !== 'failure').length;
  if (!count) return null;
  return (
    <span className="count" data-tone="warn" title="Items that block work">
      {count > MOST_COUNTED ? `${MOST_COUNTED}+` : count}
    </span>
  );
}

interface SidebarProps {
  sections: Section[];
  current?: Section;
  onSkip: () => void;
}

export function Sidebar({ sections, current, onSkip }: SidebarProps): ReactNode {
  const { user, role, tenant } = useMe();
  const connected = useStore(reachable);
  return (
    <header className="sidebar">
      <button type="button" className="skip" onClick={onSkip}>
        Skip to content
      </button>
      <a className="brand" href="#/">
        <img src={logo} alt="" width={24} height={24} />
        Handbrain
      </a>
      <nav aria-label="Pages">
        {sections.map(({ name }) => (
          <a key={name} href={linkTo(`/${name}`)} aria-current={name === current?.name ? 'page' : undefined}>
            <Icon name={name} />
            {inWords(name)} {name === 'inbox' && <InboxCount />}
          </a>
        ))}
      </nav>
      <div className="status">
        <span className="connection" role="status" data-tone={connected ? 'good' : 'warn'}>
          <span className="dot" />
          {connected ? 'Connected' : 'Reconnecting'}
        </span>
        <ThemeSwitch />
      </div>
      <div className="me">
        <div>
          <strong className="clip">{user}</strong>
          <small className="clip">
            {inWords(role)} in {tenant}
          </small>
        </div>
        <Button look="quiet" icon="leave" aria-label="Sign out" onClick={signOut} />
      </div>
    </header>
  );
}
