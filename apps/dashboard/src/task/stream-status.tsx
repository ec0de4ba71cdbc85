import type { ReactNode } from 'react';
import type { StreamState } from '../api/events.js';

const LOOKS = { live: ['good', 'Live'], lost: ['warn', 'Resuming'], done: ['neutral', 'Ended'] };

export function StreamStatus({ state }: { state: StreamState }): ReactNode {
  const [tone, words] = state instanceof Error ? ['bad', state.message] : LOOKS[state];
  return (
    <span className="connection" role="status" data-tone={tone}>
      <span className="dot" />
      {words}
    </span>
  );
}
