import { once } from 'node:events';
import type { Phase, Service } from '#service';
import { crash } from '../terminal/crash.js';
import { stopSignal } from './signals.js';

/** Runs something until the process is told to stop, then exits. `start` must give way to the signal promptly. */
export async function host<T extends Service>(
  start: (signal: AbortSignal) => Promise<T>,
  onReady: (service: T) => void,
): Promise<never> {
  process.on('uncaughtException', crash);
  const signal = stopSignal();
  let started = false;
  const phase = (): Phase => (signal.aborted ? 'stopping' : started ? 'serving' : 'starting');
  try {
    if (process.env.HANDBRAIN_METRICS_PORT) await (await import('#service')).openMetricsPort(process.env, phase);
    const service = await start(signal);
    started = true;
    onReady(service);
    if (!signal.aborted) await Promise.race([once(signal, 'abort'), ...(service.failed ? [service.failed] : [])]);
    await service.close();
  } catch (error) {
    if (error !== signal.reason) throw error;
  }
  // Agent code may have left timers or sockets that would keep the process alive.
  process.exit(0);
}
