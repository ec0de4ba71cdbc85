import stringWidth from 'string-width';
import { isTerminal } from './style.js';
import { safeLine } from './text.js';
import { truncate } from './width.js';

/** Lines of aligned cells. On a terminal they are cut at the window's edge. */
export function table(rows: string[][], indent: string = ''): string {
  const cells = rows.map((row) => row.map(safeLine));
  const widths: number[] = [];
  for (const row of cells) row.forEach((cell, nth) => (widths[nth] = Math.max(widths[nth] ?? 0, stringWidth(cell))));
  const pad = (cell: string, nth: number): string => cell + ' '.repeat((widths[nth] ?? 0) - stringWidth(cell));
  const { stdout } = process;
  const fit = (line: string): string => (isTerminal(stdout) && stdout.columns ? truncate(line, stdout.columns) : line);
  return cells.map((row) => fit(indent + row.map(pad).join('  ').trimEnd())).join('\n');
}
