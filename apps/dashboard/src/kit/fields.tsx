import { useEffect, useState, type ReactNode } from 'react';
import { setParams, usePlace, type Params } from '../place.js';
import { Icon } from './icon.js';

const TYPING_MILLIS = 250;

interface FieldProps {
  label: ReactNode;
  hint?: ReactNode;
  children: ReactNode;
}

/** Labels an `input`, a `textarea` or a `select`. */
export function Field({ label, hint, children }: FieldProps): ReactNode {
  return (
    <div className="field">
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <small>{hint}</small>}
    </div>
  );
}

interface FilterProps {
  /** The parameter of the address that holds its value. */
  param: string;
  label: string;
  /** Other parameters to change with it, such as a cursor. */
  clears?: Params;
}

/** The key `/` moves to the first one that is a `search`. */
export function TextFilter({ param, label, clears, search }: FilterProps & { search?: boolean }): ReactNode {
  const value = usePlace().params[param] ?? '';
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => {
      setParams({ ...clears, [param]: typed }, { replace: true });
      setTyped(undefined);
    }, TYPING_MILLIS);
    return () => clearTimeout(timer);
  }, [param, clears, typed]);
  return (
    <span className={search ? 'filter search' : 'filter'}>
      {search && <Icon name="search" />}
      <input
        type={search ? 'search' : 'text'}
        aria-label={label}
        placeholder={label}
        spellCheck={false}
        value={typed ?? value}
        onChange={(event) => setTyped(event.target.value)}
      />
    </span>
  );
}

/** `options` maps values to their words. That of `''` is the default. */
export function SelectFilter({
  param,
  label,
  clears,
  options,
}: FilterProps & { options: Record<string, string> }): ReactNode {
  const value = usePlace().params[param] ?? '';
  // A link may name a value that is not on offer.
  const all = Object.hasOwn(options, value) ? options : { ...options, [value]: value };
  return (
    <select
      aria-label={label}
      value={value}
      onChange={(event) => setParams({ ...clears, [param]: event.target.value })}
    >
      {Object.entries(all).map(([option, words]) => (
        <option key={option} value={option}>
          {words}
        </option>
      ))}
    </select>
  );
}
