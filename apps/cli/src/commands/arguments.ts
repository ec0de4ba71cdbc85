import { InvalidArgumentError } from 'commander';

/** Reads an option that is a whole number. The mesh judges its range. */
export function wholeNumber(text: string): number {
  if (/^[+-]?\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number.');
}
