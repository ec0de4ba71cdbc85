import type { ReactNode } from 'react';
import { setParams, usePlace } from '../place.js';
import { Button } from './button.js';

interface ParamSwitchProps {
  /** The parameter of the address that holds the choice. */
  param: string;
  label: string;
  /** Maps values to their words. */
  options: Record<string, string>;
  /** The choice while the address has none. */
  fallback?: string;
}

/** A few choices, side by side. */
export function ParamSwitch({ param, label, options, fallback = '' }: ParamSwitchProps): ReactNode {
  const chosen = usePlace().params[param] ?? fallback;
  return (
    <div className="segments" role="group" aria-label={label}>
      {Object.entries(options).map(([value, words]) => (
        <Button
          key={value}
          look="quiet"
          small
          aria-pressed={value === chosen}
          onClick={() => setParams({ [param]: value })}
        >
          {words}
        </Button>
      ))}
    </div>
  );
}
