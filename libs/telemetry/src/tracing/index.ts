import type { Logger } from 'pino';
import type { TraceContext } from '#contracts';
import type { TracingSettings } from './provider.js';
import type { SpanNews, SpanPlan, Tracer } from './span.js';

// All that the rest of the mesh knows of tracing. It loads no package, so that it is free while tracing is off.

export { news, spans } from './names.js';
export type { Span } from './span.js';
export type { TracingSettings };

/** Set while tracing is on. A thread has one, as it has one context, so it may host only one service that traces. */
export let tracer: Tracer | undefined;

export async function switchOn(settings: TracingSettings, log: Logger): Promise<void> {
  tracer = (await import('./provider.js')).tracerFor(settings, log);
}

/** Does the work in a span, which is planned only if tracing is on. */
export function inSpan<T>(plan: () => SpanPlan, work: () => Promise<T>): Promise<T> {
  const span = tracer?.begin(plan());
  return span ? span.endWith(span.activate(async () => work())) : work();
}

/** Adds to the active span. */
export const note = (news: () => SpanNews): void => tracer?.active()?.note(news());

export const activeTrace = (): TraceContext | undefined => tracer?.active()?.trace;

/** A message with the active span's context, or the very same one while tracing is off. */
export function traced<Message extends object>(message: Message): Message {
  const trace = activeTrace();
  return trace ? { ...message, trace } : message;
}
