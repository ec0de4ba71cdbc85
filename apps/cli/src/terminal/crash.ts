import { writeSync } from 'node:fs';
import { inspect } from 'node:util';
import { withoutSecrets } from '#contracts';
import { safeText } from './text.js';

/** Ends the process as Node would for an error that nothing caught, but without printing a secret. */
export function crash(error: unknown): void {
  // Agent code may have a handler of its own, and then the process is meant to go on.
  if (process.listenerCount('uncaughtException') > 1) return;
  writeSync(2, `${safeText(withoutSecrets(inspect(error)))}\n`);
  process.exit(1);
}
