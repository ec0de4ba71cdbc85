import ms, { type StringValue } from 'ms';
import { Refusal } from './refusal.js';

const LONGEST = ms('100y');

/** Milliseconds in `500ms`, `30s`, `2h` or `3d`. A bare number is refused, as its unit would be a guess. */
export function parseDuration(text: string): number {
  const millis =
    typeof text === 'string' && /^\d.*[a-z]$/i.test(text) ? (ms(text as StringValue) as number | undefined) : undefined;
  if (millis === undefined || millis > LONGEST) {
    throw new Refusal('invalid_request', `${JSON.stringify(text)} is not a duration such as 500ms, 30s, 2h or 3d`);
  }
  return Math.round(millis);
}
