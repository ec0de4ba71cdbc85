import { useEffect, useRef, type ReactNode } from 'react';
import { reachable } from '../api/http.js';
import { useMe } from '../api/me.js';
import { Empty, Notice, Page } from '../kit/index.js';
import { usePlace } from '../place.js';
import { useStore } from '../store.js';
import { Boundary } from './boundary.js';
import { sectionsFor } from './sections.js';
import { Sidebar } from './sidebar.js';

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function focusSearch(event: KeyboardEvent): void {
  if (event.key !== '/' || (event.target as Element).closest('input, textarea, select, dialog')) return;
  const search = document.querySelector<HTMLElement>('input[type=search]');
  if (search) event.preventDefault();
  search?.focus();
}

export function Frame(): ReactNode {
  const sections = sectionsFor(useMe());
  const { path } = usePlace();
  const [, name, id] = path.split('/').map(decoded);
  const section = name ? sections.find((one) => one.name === name) : sections[0];
  const connected = useStore(reachable);
  const main = useRef<HTMLElement>(null);
  const shown = useRef(path);

  // As after loading a page, the keyboard and a screen reader start at its top.
  useEffect(() => {
    if (shown.current === path) return;
    shown.current = path;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [path]);

  useEffect(() => {
    addEventListener('keydown', focusSearch);
    return () => removeEventListener('keydown', focusSearch);
  }, []);

  return (
    <div className="frame">
      <Sidebar sections={sections} current={section} onSkip={() => main.current?.focus()} />
      <main ref={main} tabIndex={-1}>
        {!connected && <Notice>The gateway does not answer. What you see may be old, and will catch up.</Notice>}
        <Boundary key={path}>{section ? <section.page id={id || undefined} /> : <Missing />}</Boundary>
      </main>
    </div>
  );
}

function Missing(): ReactNode {
  return (
    <Page title="No such page">
      <Empty icon="search" title="There is nothing here, or your role may not see it">
        <a href="#/">Go to the first page</a>
      </Empty>
    </Page>
  );
}
