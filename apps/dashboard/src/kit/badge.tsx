import type { ReactNode } from 'react';
import type { TaskState } from '#contracts';
import { inWords } from '../format.js';

/** `warn` needs a person, `busy` is at work, and `wait` waits for something else. */
export type Tone = 'neutral' | 'busy' | 'wait' | 'good' | 'warn' | 'bad';

export const STATE_TONES: Record<TaskState, Tone> = {
  queued: 'neutral',
  running: 'busy',
  waiting: 'wait',
  input_required: 'warn',
  auth_required: 'warn',
  submitted: 'wait',
  accepted: 'good',
  completed: 'good',
  archived: 'good',
  halted: 'warn',
  failed: 'bad',
  canceled: 'neutral',
  rejected: 'bad',
};

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <span className="badge" data-tone={tone}>
      {children}
    </span>
  );
}

export function StateBadge({ state }: { state: TaskState }): ReactNode {
  return (
    <Badge tone={STATE_TONES[state]}>
      <span className="dot" />
      {inWords(state)}
    </Badge>
  );
}

/** How much of a whole is used. The figures belong beside it. */
export function Meter({ share, tone = 'busy' }: { share: number; tone?: Tone }): ReactNode {
  return (
    <span className="meter" data-tone={tone} aria-hidden>
      <span style={{ width: `${100 * Math.min(1, share || 0)}%` }} />
    </span>
  );
}
