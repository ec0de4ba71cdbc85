import * as api from '@opentelemetry/api';
import { parseTraceParent, TraceState } from '@opentelemetry/core';
import type { TraceContext } from '#contracts';
import { errorType } from '../errors.js';
import { ERROR_TYPE } from './names.js';
import type { Span, SpanNews, SpanPlan } from './span.js';

const OURS = api.createContextKey('handbrain span');

const KINDS = {
  internal: api.SpanKind.INTERNAL,
  server: api.SpanKind.SERVER,
  client: api.SpanKind.CLIENT,
  producer: api.SpanKind.PRODUCER,
  consumer: api.SpanKind.CONSUMER,
};

const remote = ({ traceparent, tracestate }: TraceContext): api.SpanContext => ({
  ...(parseTraceParent(traceparent) ?? api.INVALID_SPAN_CONTEXT),
  traceState: tracestate === undefined ? undefined : new TraceState(tracestate),
  isRemote: true,
});

function contextUnder(parent: SpanPlan['parent']): api.Context {
  if (parent === undefined) return api.context.active();
  return parent ? api.trace.setSpanContext(api.ROOT_CONTEXT, remote(parent)) : api.ROOT_CONTEXT;
}

/** One of the mesh's spans. Agents' own spans may come between two of them. */
export class SdkSpan implements Span {
  readonly context: api.Context;
  private readonly span: api.Span;

  constructor(tracer: api.Tracer, { name, kind, attributes, links = [], parent, since }: SpanPlan) {
    const outer = contextUnder(parent);
    const options = {
      kind: KINDS[kind ?? 'internal'],
      attributes,
      links: links.map(({ trace, attributes }) => ({ context: remote(trace), attributes })),
      startTime: since,
    };
    this.span = tracer.startSpan(name, options, outer);
    this.context = api.trace.setSpan(outer, this.span).setValue(OURS, this);
  }

  static readonly active = (): Span | undefined => api.context.active().getValue(OURS) as Span | undefined;

  get trace(): TraceContext | undefined {
    const context = this.span.spanContext();
    if (!api.isSpanContextValid(context)) return undefined;
    const { traceId, spanId, traceFlags, traceState } = context;
    const traceparent = `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, '0')}`;
    const tracestate = traceState?.serialize();
    return tracestate ? { traceparent, tracestate } : { traceparent };
  }

  note({ name, attributes = {}, error }: SpanNews): void {
    const { span } = this;
    if (name !== undefined) span.updateName(name);
    span.setAttributes(attributes);
    if (error !== undefined)
      span.setAttribute(ERROR_TYPE, errorType(error)).setStatus({ code: api.SpanStatusCode.ERROR });
  }

  end(): void {
    this.span.end();
  }

  activate<T>(work: () => T): T {
    return api.context.with(this.context, work);
  }

  async endWith<T>(work: Promise<T>): Promise<T> {
    try {
      return await work;
    } catch (error) {
      this.note({ error: error ?? null });
      throw error;
    } finally {
      this.end();
    }
  }
}
