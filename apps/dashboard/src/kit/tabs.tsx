import { useId, type KeyboardEvent, type ReactNode } from 'react';
import { formatNumber } from '../format.js';
import { setParams, usePlace } from '../place.js';

export interface Tab {
  id: string;
  title: string;
  count?: number;
  panel: ReactNode;
}

/** The chosen tab is the parameter `param` of the address. The first is the default. */
export function Tabs({ label, param = 'tab', tabs }: { label: string; param?: string; tabs: Tab[] }): ReactNode {
  const prefix = useId();
  const wanted = usePlace().params[param];
  const at = Math.max(
    0,
    tabs.findIndex(({ id }) => id === wanted),
  );
  const choose = (index: number): void => setParams({ [param]: index > 0 && tabs[index]?.id }, { replace: true });

  function move(event: KeyboardEvent): void {
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    const index = (to + tabs.length) % tabs.length;
    choose(index);
    document.getElementById(`${prefix}-${index}`)?.focus();
  }

  return (
    <div className="tabs">
      <div role="tablist" aria-label={label} onKeyDown={move}>
        {tabs.map(({ id, title, count }, index) => (
          <button
            key={id}
            id={`${prefix}-${index}`}
            type="button"
            role="tab"
            aria-selected={index === at}
            aria-controls={prefix}
            tabIndex={index === at ? 0 : -1}
            onClick={() => choose(index)}
          >
            {title} {count ? <span className="count">{formatNumber(count)}</span> : null}
          </button>
        ))}
      </div>
      <div key={at} id={prefix} role="tabpanel" aria-labelledby={`${prefix}-${at}`} tabIndex={0}>
        {tabs[at]?.panel}
      </div>
    </div>
  );
}
