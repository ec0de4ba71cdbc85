import { withoutSecrets } from '#contracts';
import { PermanentError } from './permanent-error.js';

const MAX_QUOTED = 500;
const LONGEST_WAIT = 3_600_000;

/** A remote's request to be called later. */
export class Busy extends Error {
  constructor(
    message: string,
    readonly millis: number,
  ) {
    super(message);
  }
}

/** What an HTTP status other than success means for a run. */
export function failureOf({ status, headers }: Response, message: string): Error {
  const millis = [429, 503].includes(status) ? retryAfter(Object.fromEntries(headers)) : NaN;
  if (millis > LONGEST_WAIT) return new PermanentError(`${message} (it asks for a wait of more than an hour)`);
  if (!Number.isNaN(millis)) return new Busy(message, Math.max(millis, 1000));
  return status >= 500 || [408, 425, 429].includes(status) ? new Error(message) : new PermanentError(message);
}

/** In milliseconds, or NaN. The header has seconds or a date, and OpenAI adds one that is finer. */
export function retryAfter({ 'retry-after-ms': fine, 'retry-after': text = '' }: Record<string, string> = {}): number {
  if (Number(fine) > 0) return Math.ceil(Number(fine));
  if (/^\d+(\.\d+)?$/.test(text)) return Math.ceil(Number(text) * 1000);
  return /^[A-Z]/.test(text) ? Date.parse(text) - Date.now() : NaN;
}

/** The status and the start of the body. */
export async function refusalIn(response: Response, origin: string): Promise<string> {
  const said = withoutSecrets(await response.text().catch(() => '')).trim();
  return `${origin} answered ${response.status}${said && `: ${said.slice(0, MAX_QUOTED)}`}`;
}
