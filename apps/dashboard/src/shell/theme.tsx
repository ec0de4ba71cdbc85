import type { ReactNode } from 'react';
import { inWords } from '../format.js';
import { Button } from '../kit/index.js';
import { remembered, useStore } from '../store.js';

const theme = remembered('theme');

function apply(): void {
  document.documentElement.dataset.theme = theme.get() ?? 'system';
}
theme.subscribe(apply);
apply();

export function ThemeSwitch(): ReactNode {
  const chosen = useStore(theme) ?? 'system';
  return (
    <div className="segments" role="group" aria-label="Theme">
      {(['light', 'dark', 'system'] as const).map((name) => (
        <Button
          key={name}
          look="quiet"
          small
          icon={name}
          aria-label={`${inWords(name)} theme`}
          aria-pressed={name === chosen}
          onClick={() => theme.set(name)}
        />
      ))}
    </div>
  );
}
