import type { Work } from '#contracts';
import type { Turn } from '#execution';
import { inSpan, spans } from '#telemetry/tracing';

/** Only a turn that was granted has spans, so a message that comes twice makes none twice. `since` is when it came. */
export function traceTurn(agentId: string, turn: Turn, since: number, run: () => Promise<void>): Promise<void> {
  const { work, grant, execution } = turn;
  // A runtime that took over has offered the turn without knowing its trace.
  const parent = work.trace ?? grant.trace?.parent ?? null;
  return inSpan(
    () => ({ ...spans.process('work', work), parent, since }),
    () => inSpan(() => spans.turn(agentId, execution.assignment, work.turn_id, grant.trace), run),
  );
}

export const traceCancel = (work: Work, cancel: () => Promise<void>): Promise<void> =>
  inSpan(() => ({ ...spans.process('work', work), parent: work.trace ?? null }), cancel);
