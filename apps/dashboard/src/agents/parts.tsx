import type { ReactNode } from 'react';
import type { Availability } from '#contracts';
import { inWords } from '../format.js';
import { Badge, Meter, type Tone } from '../kit/index.js';
import { linkTo } from '../place.js';

const TONES: Record<Availability, Tone> = { online: 'good', offline: 'bad', maintenance: 'warn' };

export const linkToAgent = (id: string): string => linkTo(`/agents/${encodeURIComponent(id)}`);

export function AgentLink({ id }: { id: string }): ReactNode {
  return (
    <a href={linkToAgent(id)} title={id}>
      {id}
    </a>
  );
}

export function AvailabilityBadge({ of }: { of: Availability }): ReactNode {
  return (
    <Badge tone={TONES[of]}>
      <span className="dot" />
      {inWords(of)}
    </Badge>
  );
}

export function Load({ busy, slots }: { busy: number; slots: number }): ReactNode {
  if (slots === 0) return <span className="muted">–</span>;
  return (
    <span className="metered">
      {busy} of {slots}
      <Meter share={busy / slots} tone={busy >= slots ? 'warn' : 'busy'} />
    </span>
  );
}
