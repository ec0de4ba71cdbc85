import { withoutSecrets } from '#contracts';
import type { Colors } from '../terminal/style.js';
import { safeLine } from '../terminal/text.js';
import { CHECKS, type Finding } from './finding.js';

const COLORS = { ok: 'green', unchecked: 'dim', warning: 'yellow', fault: 'red' } as const;

export interface Report {
  /** Whether nothing must be mended. */
  ok: boolean;
  findings: Finding[];
}

/** In the order of the checks, each finding once, and with no secret that a server may have quoted. */
export function reportOf(all: Finding[]): Report {
  const findings = [...new Map(all.map((one) => [one.message, one])).values()]
    .map((one) => ({ ...one, message: withoutSecrets(one.message) }))
    .sort((a, b) => CHECKS.indexOf(a.check) - CHECKS.indexOf(b.check));
  return { ok: findings.every(({ level }) => level !== 'fault'), findings };
}

export function reportText({ findings }: Report, colors: Colors): string {
  const lines = findings.flatMap(({ check, level, message, remedy }) => [
    `${colors[COLORS[level]](level.padEnd(11))}${check.padEnd(13)}${safeLine(message)}`,
    ...(remedy ? [`${' '.repeat(24)}${safeLine(remedy)}`] : []),
  ]);
  const count = (wanted: Finding['level']): number => findings.filter(({ level }) => level === wanted).length;
  const sum = `To mend: ${count('fault')}. Warnings: ${count('warning')}. Not checked: ${count('unchecked')}.`;
  return [...lines, '', sum].join('\n');
}
