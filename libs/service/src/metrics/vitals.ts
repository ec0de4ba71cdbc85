import { isMainThread } from 'node:worker_threads';
import type { Registry } from 'prom-client';
import { addSource, familiesIn, gauge, onScrape, promptly, type Family } from './registry.js';

/** Its other figures are gauges named like counters, or too fine to be worth their series. */
const OF_THREAD = /^# HELP nodejs_(eventloop_lag_(p50|p99|max)_seconds|heap_size_(total|used)_bytes|version_info) /;

const dependencyUp = gauge('handbrain_dependency_up', 'Whether a service can reach something that it needs.', [
  'component',
  'dependency',
]);

const needs: { component: string; dependency: string; isUp: () => boolean | Promise<boolean> }[] = [];
let figures: Registry | undefined;

/** The process is ready only while this holds. */
export function dependsOn(component: string, dependency: string, isUp: () => boolean | Promise<boolean>): void {
  if (needs.push({ component, dependency, isUp }) > 1) return;
  addSource(processFigures);
  onScrape(async () => {
    for (const { up, ...labels } of await dependencies()) dependencyUp.set(labels, Number(up));
  });
}

export function dependencies(): Promise<{ component: string; dependency: string; up: boolean }[]> {
  return Promise.all(
    needs.map(async ({ isUp, ...names }) => ({ ...names, up: (await promptly(Promise.resolve(isUp()))) ?? false })),
  );
}

/** Each is given once, under the names of all services that share the thread. Nothing is watched before it is asked for. */
async function processFigures(): Promise<Family[]> {
  const { default: prom } = await import('prom-client');
  if (!figures) prom.collectDefaultMetrics({ register: (figures = new prom.Registry()) });
  figures.setDefaultLabels({ component: [...new Set(needs.map(({ component }) => component))].sort().join('+') });
  return (await familiesIn(figures)).filter((family) =>
    family.startsWith('# HELP process_') ? isMainThread : OF_THREAD.test(family),
  );
}
