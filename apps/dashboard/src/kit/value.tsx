import { useMemo, useState, type ReactNode } from 'react';
import { formatNumber } from '../format.js';
import { Button, CopyButton } from './button.js';

const PAGE_LENGTH = 20_000;

/** Text as it is, and anything else as JSON. Nothing in it becomes markup or a link. */
export function Value({ label, value }: { label: string; value: unknown }): ReactNode {
  const text = useMemo(() => (typeof value === 'string' ? value : JSON.stringify(value ?? null, null, 2)), [value]);
  const [length, setLength] = useState(PAGE_LENGTH);
  return (
    <div className="value">
      <pre role="group" aria-label={label} tabIndex={0}>
        {text.slice(0, length)}
      </pre>
      <CopyButton text={text} label={`Copy ${label.toLowerCase()}`} />
      {text.length > length && (
        <footer>
          <Button small onClick={() => setLength(4 * length)}>
            Show more ({formatNumber(text.length - length)} characters left)
          </Button>
        </footer>
      )}
    </div>
  );
}
