import { destination, pino, type Logger } from 'pino';
import { traceIds, withoutSecrets } from '#contracts';
import { loggedError, mayQuote } from './errors.js';
import { activeTrace } from './tracing/index.js';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

export interface LogSettings {
  HANDBRAIN_LOG: (typeof LOG_LEVELS)[number];
  HANDBRAIN_LOG_PAYLOADS: boolean;
}

/** What a line about a task carries, as far as it is known. */
export interface About {
  task_id?: string;
  run_id?: string;
  session_id?: string;
}

/**
 * JSON lines on stderr, which leaves stdout to what a command prints. An error of the mesh's own goes under `err`.
 * One that an agent or a caller has worded goes under `thrown`, which shows its message only on request.
 */
export function createLogger(service: string, settings: LogSettings): Logger {
  const { HANDBRAIN_LOG: level, HANDBRAIN_LOG_PAYLOADS: payloads } = settings;
  return pino(
    {
      level,
      base: { service },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      serializers: {
        err: (error: unknown) => loggedError(error, payloads || !mayQuote(error)),
        thrown: (error: unknown) => loggedError(error, payloads),
      },
      mixin() {
        const trace = activeTrace();
        return trace ? traceIds(trace) : {};
      },
      hooks: { streamWrite: withoutSecrets },
    },
    destination({ dest: 2, sync: true }),
  );
}
