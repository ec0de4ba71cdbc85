import { faultText, MAX_FAULTS, type Fault } from '#contracts';
import type { Source } from './documents.js';

/** Throws the faults of all documents at once, if there are any, each with its file and line. */
export function reportFaults(documents: { source: Source; faults: Fault[] }[]): void {
  const lines = documents.flatMap(({ source: { file, doubts, lineOf }, faults }) =>
    [...doubts, ...faults.map((fault) => ({ line: lineOf(fault.path), message: faultText(fault) }))]
      .sort((a, b) => a.line - b.line)
      .map(({ line, message }) => `${file}, line ${line}: ${message}`),
  );
  if (lines.length === 0) return;
  if (lines.length > MAX_FAULTS) lines.splice(MAX_FAULTS, Infinity, 'There are more faults');
  throw new AggregateError(
    lines.map((line) => new Error(line)),
    lines.join('\n'),
  );
}
