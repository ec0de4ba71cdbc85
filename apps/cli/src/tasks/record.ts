import type { Limits, Run } from '#contracts';
import { BUILT_IN } from '#contracts';
import type { Task } from '#sdk';
import { ageText } from '../terminal/age.js';
import { table } from '../terminal/table.js';
import { safeJson, safeLine } from '../terminal/text.js';

// The lines of `show` on what a task may use, and on who did what to it.

const line = (...parts: (string | undefined)[]): string => `  ${safeLine(parts.filter(Boolean).join(': '))}`;

/** Sums of decimal fractions are not exact. */
export const costText = (cost: number): string => String(Number(cost.toPrecision(12)));

export function limits({ limits, usage }: Task): string[] {
  if (!limits || !usage) return [];
  const used: Partial<Record<string, string>> = {
    budget: ageText(usage.running_ms + (usage.running_since ? Date.now() - Date.parse(usage.running_since) : 0)),
    max_cost: costText(usage.cost),
    max_tasks: String(usage.tasks),
    max_runs: String(usage.runs),
  } satisfies Partial<Record<keyof Limits, string>>;
  const rows = Object.entries<string | number>({ ...limits }).map(([name, limit]) => [
    name,
    used[name] === undefined ? String(limit) : `${used[name]} of ${limit}`,
  ]);
  if (limits.max_cost === undefined && usage.cost > 0)
    rows.push(['max_cost', `${costText(usage.cost)}, with no limit`]);
  return rows.length > 0 ? [table(rows, '  ')] : [];
}

/** Nothing for a run that has only what every agent has. */
export function permissions({ policy_version, permissions: { allow, deny, granted } }: Run): string[] {
  if (policy_version === null && granted.length === 0 && allow.join() === BUILT_IN.join()) return [];
  const parts = [
    policy_version !== null && `Policy version ${policy_version}.`,
    `Allowed: ${allow.join(', ') || 'nothing'}.`,
    deny.length > 0 && `Except: ${deny.join(', ')}.`,
    granted.length > 0 && `Granted: ${granted.join(', ')}.`,
  ];
  return [safeLine(parts.filter(Boolean).join(' '))];
}

export const unmet = ({ unmet = [] }: Task): string[] => unmet.map((criterion) => line(`- ${criterion}`));

export const reviews = ({ reviews }: Task): string[] =>
  reviews.map(({ timestamp, version, decision, by, reason }) =>
    line(`${timestamp}  version ${version}`, `${decision}, by ${by}`, reason),
  );

export const revisions = ({ revisions }: Task): string[] =>
  revisions.map(({ timestamp, version, by, acceptance, deliverables }) =>
    line(`${timestamp}  version ${version}, by ${by}`, safeJson({ acceptance, deliverables })),
  );

export const moves = ({ moves }: Task): string[] =>
  moves.map(({ timestamp, move, by, detail }) => line(`${timestamp}  ${move}, by ${by}`, detail));
