import type { TraceContext } from '#contracts';

export interface SpanPlan {
  name: string;
  /** Without one it is internal. */
  kind?: 'server' | 'client' | 'producer' | 'consumer';
  attributes?: Record<string, string | number | boolean | undefined>;
  links?: { trace: TraceContext; attributes?: SpanPlan['attributes'] }[];
  /** Null begins a trace. Without one, its parent is the active span. */
  parent?: TraceContext | null;
  /** When it began, by `performance.now`, if that was earlier. */
  since?: number;
}

/** What has become known of a span since it began. */
export type SpanNews = Partial<Pick<SpanPlan, 'name' | 'attributes'>> & {
  /** Marks it as failed. Only the kind of error is shown, as a message may quote a payload. */
  error?: unknown;
};

export interface Span {
  readonly trace: TraceContext | undefined;
  note: (news: SpanNews) => void;
  end: () => void;
  /** Makes it the active span for `work`, and for all that that starts. */
  activate: <T>(work: () => T) => T;
  /** Ends it once the promise has settled. */
  endWith: <T>(work: Promise<T>) => Promise<T>;
}

export interface Tracer {
  begin: (plan: SpanPlan) => Span;
  active: () => Span | undefined;
  /** For work that outlives a span. Its own spans go under the one that is `current` then, or nowhere if none is. */
  follow: <T>(current: () => Span | undefined, work: () => T) => T;
  /** Exports what is left. It gives up soon, and never fails. */
  stop: () => Promise<void>;
}
