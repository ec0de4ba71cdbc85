import type { ReactNode } from 'react';

/** Someone's name within our words, which it can neither push out of sight nor turn around. */
export function Name({ of }: { of?: string }): ReactNode {
  return (
    <bdi className="clip name" title={of}>
      {of}
    </bdi>
  );
}
