import picocolors from 'picocolors';
import type { TaskState } from '#sdk';

export type Colors = ReturnType<typeof picocolors.createColors>;

/** A pipe has no `isTTY` at all. */
export function isTerminal({ isTTY = false }: { isTTY?: boolean }): boolean {
  return isTTY && process.env.TERM !== 'dumb';
}

/** picocolors' own default would also colour a pipe, wherever CI is set. */
export function colorsFor(stream: NodeJS.WriteStream): Colors {
  return picocolors.createColors(isTerminal(stream) && !process.env.NO_COLOR);
}

export const STATE_STYLE: Record<TaskState, { mark: string; color: 'dim' | 'cyan' | 'yellow' | 'green' | 'red' }> = {
  queued: { mark: '·', color: 'dim' },
  running: { mark: '●', color: 'cyan' },
  waiting: { mark: '○', color: 'cyan' },
  input_required: { mark: '?', color: 'yellow' },
  auth_required: { mark: '!', color: 'yellow' },
  submitted: { mark: '↑', color: 'cyan' },
  accepted: { mark: '✓', color: 'green' },
  completed: { mark: '✓', color: 'green' },
  archived: { mark: '✓', color: 'green' },
  halted: { mark: '‖', color: 'yellow' },
  failed: { mark: '✗', color: 'red' },
  canceled: { mark: '-', color: 'dim' },
  rejected: { mark: '✗', color: 'red' },
};
