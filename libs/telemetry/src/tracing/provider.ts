import { setTimeout as delay } from 'node:timers/promises';
import { context, propagation, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { serviceInstanceIdDetector } from '@opentelemetry/resources';
import { BatchSpanProcessor, ParentBasedSampler, TraceIdRatioBasedSampler } from '@opentelemetry/sdk-trace';
import { TracerProvider, type BatchSpanProcessorOptions } from '@opentelemetry/sdk-trace';
import type { Logger } from 'pino';
import { Exporter } from './exporter.js';
import { follow } from './following.js';
import { SERVICE_NAME } from './names.js';
import { SdkSpan } from './sdk-span.js';
import type { Tracer } from './span.js';

/** How long a collector can hold up a service that stops. */
const LAST_EXPORT = 2000;
/** Some values are a caller's words, such as the name of a tool that does not exist. */
const MAX_VALUE_LENGTH = 1024;

export interface TracingSettings {
  service: string;
  url: string;
  /** The share of traces that is kept, and whether a caller's own choice comes first. */
  sampling: { ratio: number; parentBased: boolean };
  batching: Omit<BatchSpanProcessorOptions, 'exporter'>;
}

export function tracerFor({ service, url, sampling, batching }: TracingSettings, log: Logger): Tracer {
  const exporter = new Exporter(url, log);
  const root = new TraceIdRatioBasedSampler(sampling.ratio);
  const provider = new TracerProvider({
    resource: defaultResource()
      .merge(detectResources({ detectors: [serviceInstanceIdDetector, envDetector] }))
      .merge(resourceFromAttributes({ [SERVICE_NAME]: service })),
    sampler: sampling.parentBased ? new ParentBasedSampler({ root }) : root,
    spanLimits: { attributeValueLengthLimit: MAX_VALUE_LENGTH },
    spanProcessors: [new BatchSpanProcessor({ exporter, ...batching })],
  });
  // Every copy of the API finds these, so an agent's own spans join ours.
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  propagation.setGlobalPropagator(new W3CTraceContextPropagator());
  trace.setGlobalTracerProvider(provider);

  const tracer = provider.getTracer('handbrain');
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> =>
    Promise.race([provider.shutdown().catch(() => undefined), delay(LAST_EXPORT, undefined, { ref: false })]);
  return {
    begin: (plan) => new SdkSpan(tracer, plan),
    active: SdkSpan.active,
    follow,
    stop: () => (stopping ??= stop()),
  };
}
