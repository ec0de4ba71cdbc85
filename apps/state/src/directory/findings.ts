import { countField, COUNTS } from '#contracts';
import type { Audit, AuditItem, Count, DirectoryEntry, RecentRefusal, RefusalGroup } from '#contracts';

const RECENT = 7 * 86_400_000;
/** Fewer runs than this say little. */
const ENOUGH = 3;
const MUCH_SLOWER = 2;
/** A run takes this long to claim and report, however little it does. */
const OVERHEAD_MILLIS = 50;
const OFTEN = 0.2;

/** Sets each declaration against what was seen. A version's environments count together. */
export function auditOf(
  entries: DirectoryEntry[],
  count: (field: string) => number,
  refusals: RecentRefusal[],
  now: number,
): Audit {
  const items = new Map<string, AuditItem>();
  const inOrder = entries.toSorted((a, b) => a.agent_id.localeCompare(b.agent_id, 'en') || b.since - a.since);
  for (const { agent_id, version, capabilities } of inOrder) {
    for (const { name, constraints: declared = {} } of capabilities) {
      const who = { agent_id, agent_version: version, capability: name };
      const counts = Object.fromEntries(COUNTS.map((what) => [what, count(countField(who, what))]));
      const { millis, ...seen } = counts as Record<Count, number>;
      const observed = { ...seen, avg_latency_ms: seen.submitted > 0 ? Math.round(millis / seen.submitted) : null };
      items.set(countField(who, 'runs'), { ...who, declared, observed, findings: findingsIn({ declared, observed }) });
    }
  }
  const recent = refusals.filter(({ timestamp }) => Date.parse(timestamp) > now - RECENT);
  return { items: [...items.values()], refusals: byReason(recent) };
}

function findingsIn({ declared, observed }: Pick<AuditItem, 'declared' | 'observed'>): string[] {
  const { runs, submitted, failed, lost, reworked, decline, timeout, output_violations } = observed;
  const [claimed, took] = [declared.avg_latency_ms ?? Infinity, observed.avg_latency_ms ?? 0];
  const often = (some: number, all: number): boolean => all >= ENOUGH && some / all >= OFTEN;
  const refused = decline + timeout;
  return [
    submitted >= ENOUGH &&
      took > claimed * MUCH_SLOWER + OVERHEAD_MILLIS &&
      `It declares ${claimed} ms, and takes ${took} ms on average`,
    output_violations > 0 && `${output_violations} of its ${runs} runs broke its own output schema`,
    often(refused, refused + runs) && `It refused ${refused} offers that fit its declaration, and made ${runs} runs`,
    often(failed + lost, runs) && `${failed + lost} of its ${runs} runs failed or were lost`,
    often(reworked, submitted) && `${reworked} of its ${submitted} results were sent back`,
  ].filter((finding) => finding !== false);
}

/** An agent's own reasons are told apart by their words. The mesh's differ only in their figures. */
function byReason(refusals: RecentRefusal[]): RefusalGroup[] {
  const groups = new Map<string, RefusalGroup>();
  for (const refusal of refusals.toSorted((a, b) => a.timestamp.localeCompare(b.timestamp))) {
    const { agent_id, capability, code = 'declined', reason, task_id, timestamp } = refusal;
    const key = JSON.stringify([agent_id, capability, code, code === 'declined' && reason?.replace(/\d+/g, '0')]);
    const count = (groups.get(key)?.count ?? 0) + 1;
    groups.set(key, { agent_id, capability, code, count, reason: reason ?? '', task_id, timestamp });
  }
  return [...groups.values()].sort((a, b) => b.count - a.count || b.timestamp.localeCompare(a.timestamp));
}
