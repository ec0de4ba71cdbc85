import { context, isSpanContextValid, ROOT_CONTEXT, type Context, type Span } from '@opentelemetry/api';
import { suppressTracing } from '@opentelemetry/core';
import { SdkSpan } from './sdk-span.js';
import type { Tracer } from './span.js';

const NOWHERE = suppressTracing(ROOT_CONTEXT);

function isSuppressedSpan(value: unknown): boolean {
  const ids = (value as Partial<Span> | null | undefined)?.spanContext?.();
  return ids !== undefined && !isSpanContextValid(ids);
}

/** A promise keeps the context that it began in. So a handler that lives through many turns has one that moves on. */
class Following implements Context {
  constructor(private readonly now: () => Context) {}

  getValue(key: symbol): unknown {
    return this.now().getValue(key);
  }

  setValue(key: symbol, value: unknown): Context {
    // A replay may end inside such a span, and what comes then needs a real parent.
    return isSuppressedSpan(value) ? this : new Following(() => this.now().setValue(key, value));
  }

  deleteValue(key: symbol): Context {
    return new Following(() => this.now().deleteValue(key));
  }
}

export const follow: Tracer['follow'] = (current, work) => {
  const now = (): Context => {
    const span = current();
    return span instanceof SdkSpan ? span.context : NOWHERE;
  };
  return context.with(new Following(now), work);
};
