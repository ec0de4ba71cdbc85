import type * as Prom from 'prom-client';
import Counter from 'prom-client/lib/counter.js';
import Gauge from 'prom-client/lib/gauge.js';
import Histogram from 'prom-client/lib/histogram.js';
import Registry from 'prom-client/lib/registry.js';
import { serially } from '#channels';

/** A metric in Prometheus's text format: its help, its type, and a line for each series. Text crosses threads cheaply. */
export type Family = string;

/** The labels that name a pool of workers. */
export type Pool = 'tenant' | 'agent' | 'version' | 'environment';
export const POOL: Pool[] = ['tenant', 'agent', 'version', 'environment'];

export const METRICS_TYPE: string = Registry.PROMETHEUS_CONTENT_TYPE;

/** What stalls is left out of a scrape, as the rest is then needed most. Two in a row fit Prometheus's usual 10 s. */
const PATIENCE = 4000;
const TENANT = /[{,]tenant="([^"]*)"/;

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
export function promptly<T>(answer: Promise<T>, millis = 1000): Promise<T | undefined> {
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

export const familiesIn = async (of: Prom.Registry): Promise<Family[]> => (await of.metrics()).trim().split('\n\n');

export const gather: () => Promise<Family[]> = serially(async () => {
  const parts = await Promise.all([own(), ...[...sources].map((source) => promptly(source(), PATIENCE))]);
  return parts.flatMap((families) => families ?? []);
});

/** Each metric is named once, with the series of all sources. No two of them have the same series. */
export async function scrape(isShown: (tenant?: string) => boolean = () => true): Promise<string> {
  const merged = new Map<string, string>();
  for (const family of await gather()) {
    const [help = '', type = '', ...series] = family.split('\n');
    const shown = series.filter((line) => isShown(TENANT.exec(line)?.[1]));
    if (shown.length > 0) merged.set(type, `${merged.get(type) ?? `${help}\n${type}\n`}${shown.join('\n')}\n`);
  }
  return [...merged.values()].join('\n');
}
