import type { ReactNode } from 'react';
import type { InboxKind } from '#contracts';
import { Badge, type Tone } from '../kit/index.js';

/** In the order of the list. */
export const KINDS: Record<InboxKind, { name: string; tone: Tone }> = {
  question: { name: 'Question', tone: 'busy' },
  approval: { name: 'Approval', tone: 'busy' },
  permission: { name: 'Permission', tone: 'warn' },
  review: { name: 'Review', tone: 'wait' },
  halt: { name: 'Halt', tone: 'warn' },
  failure: { name: 'Failure', tone: 'bad' },
  sign_off: { name: 'Sign-off', tone: 'good' },
};

export function KindBadge({ kind }: { kind: InboxKind }): ReactNode {
  return <Badge tone={KINDS[kind].tone}>{KINDS[kind].name}</Badge>;
}
