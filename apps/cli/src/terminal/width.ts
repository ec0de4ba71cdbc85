import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';

// Widths are in a terminal's cells: a Chinese character takes two, and a colour code none.

export function wrap(line: string, columns: number): string[] {
  return wrapAnsi(line, columns, { hard: true, trim: false, wordWrap: false }).split('\n');
}

export function truncate(line: string, columns: number): string {
  if (stringWidth(line) <= columns) return line;
  const [start = ''] = columns > 2 ? wrap(line, columns - 1) : [];
  return `${start}…`;
}
