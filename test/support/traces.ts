import { randomBytes } from 'node:crypto';
import type { Collector, Span } from './collector.js';
import { until } from './up.js';

/** A trace that begins outside the mesh, as a caller's would. */
export class Trace {
  readonly id = randomBytes(16).toString('hex');
  readonly caller = randomBytes(8).toString('hex');
  readonly context: { traceparent: string; tracestate: string };

  constructor(
    private readonly collector: Collector,
    flags = '01',
  ) {
    this.context = { traceparent: `00-${this.id}-${this.caller}-${flags}`, tracestate: 'shop=7' };
  }

  get spans(): Span[] {
    return this.collector.spans.filter(({ trace }) => trace === this.id);
  }

  named(name: string): Span[] {
    return this.spans.filter((span) => span.name === name);
  }

  /** Waits for the nth span of a name, and for every span above it. */
  find(name: string, nth = 1): Promise<Span> {
    return until(`"${name}" (${nth}) leads up to the caller`, () => {
      const span = this.named(name)[nth - 1];
      return span && this.above(span)[0]?.parent === this.caller && span;
    });
  }

  /** From the top down to the span itself. */
  above(span: Span): Span[] {
    const parent = this.spans.find(({ id }) => id === span.parent);
    return [...(parent ? this.above(parent) : []), span];
  }

  /** Each as `service kind name`. */
  async pathTo(name: string): Promise<string[]> {
    const path = this.above(await this.find(name));
    return path.map(({ resource, kind = '', name }) => `${resource['service.name'] ?? ''} ${kind} ${name}`);
  }

  /** What a span hands to whoever it calls. */
  contextOf({ id }: Span): Trace['context'] {
    return { ...this.context, traceparent: `00-${this.id}-${id}-01` };
  }
}
