import type { ReactNode } from 'react';
import { inWords } from '../format.js';
import { Value } from '../kit/index.js';
import { Download } from './artifacts.js';

const isEmpty = (value: unknown): boolean =>
  value === undefined || value === null || (Array.isArray(value) && value.length === 0);

/** The fields of a task or of a result. One that was too large to travel with it can be downloaded. */
export function Parts({ of, spilled = [] }: { of: Record<string, unknown>; spilled?: string[] }): ReactNode {
  return Object.entries(of)
    .filter(([, value]) => !isEmpty(value))
    .map(([field, value]) => (
      <div key={field} className="part">
        <h3>{inWords(field)}</h3>
        {spilled.includes(field) && typeof value === 'string' ? (
          <div className="row">
            <span className="muted">It is large, and stored as an artifact.</span>
            <Download reference={value.replace(/#.*/s, '')} name={`${field}.json`} />
          </div>
        ) : (
          <Value label={inWords(field)} value={value} />
        )}
      </div>
    ));
}
