import type * as Prom from 'prom-client';
import Counter from 'prom-client/lib/counter.js';
import Gauge from 'prom-client/lib/gauge.js';
import Histogram from 'prom-client/lib/histogram.js';
import Registry from 'prom-client/lib/registry.js';
import { serially } from '#channels';

/** A metric and its series, in a form that can cross to another thread or process. */
export interface Family {
  name: string;
  help: string;
  type: string;
  values: { metricName?: string; labels: Partial<Record<string, string | number>>; value: number }[];
}

/** The labels that name a pool of workers. */
export type Pool = 'tenant' | 'agent' | 'version' | 'environment';
export const POOL: Pool[] = ['tenant', 'agent', 'version', 'environment'];

export const METRICS_TYPE: string = Registry.PROMETHEUS_CONTENT_TYPE;

/** What stalls is left out of a scrape, as the rest is then needed most. */
const PATIENCE = 2000;

// One for all services of a thread. Not prom-client's own, which an agent's code may use.
const registry = new Registry();
const registers = [registry];
const gauges: Gauge[] = [];
const samplers: (() => unknown)[] = [];
const sources = new Set<() => Promise<Family[]>>();

export const counter = <Label extends string>(name: string, help: string, labelNames: Label[]): Prom.Counter<Label> =>
  new Counter({ name, help, labelNames, registers });

export const histogram = <Label extends string>(
  name: string,
  help: string,
  labelNames: Label[],
  buckets: number[],
): Prom.Histogram<Label> => new Histogram({ name, help, labelNames, buckets, registers });

/** It is emptied before each scrape, so it has only what a sampler then sets. */
export function gauge<Label extends string>(name: string, help: string, labelNames: Label[]): Prom.Gauge<Label> {
  const made = new Gauge({ name, help, labelNames, registers });
  gauges.push(made);
  return made;
}

export const onScrape = (sample: () => unknown): void => void samplers.push(sample);

/** Adds series that are kept elsewhere, such as on another thread. Returns a function that takes them away. */
export function addSource(source: () => Promise<Family[]>): () => void {
  sources.add(source);
  return () => sources.delete(source);
}

/** The answer, or nothing if it fails or is late. */
export function promptly<T>(answer: Promise<T>, millis = PATIENCE / 2): Promise<T | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(undefined), millis);
    void answer.then(resolve, () => resolve(undefined)).finally(() => clearTimeout(timer));
  });
}

async function own(): Promise<Family[]> {
  for (const one of gauges) one.reset();
  await Promise.all(samplers.map((sample) => sample()));
  return familiesIn(registry);
}

export async function familiesIn(of: Prom.Registry): Promise<Family[]> {
  return (await of.getMetricsAsJSON()).map(({ name, help, type, values }) => ({
    name,
    help,
    type: String(type),
    values,
  }));
}

export const gather: () => Promise<Family[]> = serially(async () => {
  const parts = await Promise.all([own(), ...[...sources].map((source) => promptly(source(), PATIENCE))]);
  return parts.flatMap((families) => families ?? []);
});

/** In Prometheus's text format. */
export async function scrape(
  isShown: (labels: Family['values'][0]['labels']) => boolean = () => true,
): Promise<string> {
  const families = (await gather())
    .map((family) => ({ ...family, aggregator: 'sum', values: family.values.filter(({ labels }) => isShown(labels)) }))
    .filter(({ values }) => values.length > 0);
  const { AggregatorRegistry } = (await import('prom-client')).default;
  return AggregatorRegistry.aggregate([families]).metrics();
}
