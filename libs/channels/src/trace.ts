import type { MsgHdrs } from '@nats-io/transport-node';
import type { Trace } from './api.js';
import type { Headers } from './broker/publisher.js';

// NATS's own tracing acts on a header named `traceparent`, so these have other names.
const PARENT = 'Channel-Traceparent';
const STATE = 'Channel-Tracestate';

const isValue = (text: unknown): text is string => typeof text === 'string' && /^[ -~]{1,512}$/.test(text);

/** What no header can hold is left out, as a trace must not cost a message. */
export function traceHeaders(trace?: Trace | null): Headers | undefined {
  if (!isValue(trace?.traceparent)) return undefined;
  return { [PARENT]: trace.traceparent, ...(isValue(trace.tracestate) && { [STATE]: trace.tracestate }) };
}

export function traceIn(header?: MsgHdrs): { trace: Trace } | undefined {
  const [traceparent, tracestate] = [header?.get(PARENT), header?.get(STATE)];
  return traceparent ? { trace: tracestate ? { traceparent, tracestate } : { traceparent } } : undefined;
}
