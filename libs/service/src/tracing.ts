import { z } from 'zod';
import { createLogger } from '#telemetry';
import { switchOn, type TracingSettings } from '#telemetry/tracing';
import { logSettings, readSettings, type Environment } from './settings.js';

const SAMPLERS = ['always_on', 'always_off', 'traceidratio'].flatMap((name) => [name, `parentbased_${name}`]);

const endpoint = z.url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' }).optional();
const protocol = z
  .literal('http/protobuf', 'only http/protobuf is spoken. Collectors usually take it on port 4318.')
  .optional();
const whole = z.coerce.number().int().positive().optional();
const ratio = z.coerce.number('must be a number from 0 to 1').min(0).max(1).default(1);

/** Checked here, as the SDK would put a default in the place of a bad value, and say nothing. */
function settingsIn(service: string, env: Environment): TracingSettings {
  const read = <T>(name: string, schema: z.ZodType<T>): T => readSettings(z.object({ [name]: schema }), env)[name] as T;
  const otlp = (name: string): string =>
    `OTEL_EXPORTER_OTLP_${env[`OTEL_EXPORTER_OTLP_TRACES_${name}`] ? 'TRACES_' : ''}${name}`;

  read('OTEL_TRACES_EXPORTER', z.enum(['otlp', 'none']).optional());
  read(otlp('PROTOCOL'), protocol);
  const given = read(otlp('ENDPOINT'), endpoint) ?? '';
  const sampler = read('OTEL_TRACES_SAMPLER', z.enum(SAMPLERS).default('parentbased_always_on'));
  return {
    service: env.OTEL_SERVICE_NAME || `handbrain-${service}`,
    url: env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ? given : given.replace(/\/?$/, '/v1/traces'),
    sampling: {
      ratio: sampler.endsWith('ratio') ? read('OTEL_TRACES_SAMPLER_ARG', ratio) : Number(sampler.endsWith('on')),
      parentBased: sampler.startsWith('parentbased'),
    },
    batching: {
      scheduledDelayMillis: read('OTEL_BSP_SCHEDULE_DELAY', whole),
      exportTimeoutMillis: read('OTEL_BSP_EXPORT_TIMEOUT', whole),
      maxQueueSize: read('OTEL_BSP_MAX_QUEUE_SIZE', whole),
      maxExportBatchSize: read('OTEL_BSP_MAX_EXPORT_BATCH_SIZE', whole),
    },
  };
}

/** Switches tracing on if OpenTelemetry's own variables ask for it. `Mesh.leave` exports the last spans. */
export async function startTracing(service: string, env: Environment): Promise<void> {
  const isOff = env.OTEL_SDK_DISABLED?.toLowerCase() === 'true' || env.OTEL_TRACES_EXPORTER === 'none';
  if (isOff || !(env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT)) return;
  await switchOn(settingsIn(service, env), createLogger(service, readSettings(logSettings, env)));
}
