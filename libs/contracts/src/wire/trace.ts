/** W3C Trace Context, as it travels and as it is stored. */
export interface TraceContext {
  traceparent: string;
  tracestate?: string;
}

/** Beside a message's own fields, and only while tracing is on. The rules never see it. */
export interface Traced {
  trace?: TraceContext;
}

/** Where a task's turns belong. Part of the stored format, and only written while tracing is on. */
export interface TaskTrace {
  parent: TraceContext;
  /** The `traceparent` of its latest turn, and of what has had news for it since that was claimed. */
  previous?: string;
  woken_by?: string[];
}

const TRACEPARENT = /^(?!ff)([\da-f]{2})-((?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2})(-.*)?$/;
const TRACESTATE = /^[ -~]{1,512}$/;

/** The context in headers, in `_meta` or in a message. What is malformed is ignored, as the standard asks. */
export function traceIn(carrier: unknown): TraceContext | undefined {
  const { traceparent, tracestate } = Object(carrier) as Record<string, unknown>;
  const [, version, ids, more] = (typeof traceparent === 'string' && TRACEPARENT.exec(traceparent)) || [];
  // Only a later version may have more fields.
  if (ids === undefined || (version === '00' && more !== undefined)) return undefined;
  const trace = { traceparent: `00-${ids}` };
  return typeof tracestate === 'string' && TRACESTATE.test(tracestate) ? { ...trace, tracestate } : trace;
}

export const traceIds = ({ traceparent }: TraceContext): { trace_id: string; span_id: string } => ({
  trace_id: traceparent.slice(3, 35),
  span_id: traceparent.slice(36, 52),
});
