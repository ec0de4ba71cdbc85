import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import getPort from 'get-port';
import { test } from '@jest/globals';
import which from 'which';
import { CHECKOUT, until, type Launched, type Project } from './up.js';

type Labels = Record<string, string>;

const installed = ['prometheus', 'promtool'].every((program) => which.sync(program, { nothrow: true }));
/** Without the two programs it is skipped, but never in CI. */
export const testWithPrometheus: typeof test.skip = installed || process.env.CI ? test : test.skip;

export function promtool(args: string[], input?: string): { status: number | null; output: string } {
  const { status, stdout, stderr, error } = spawnSync('promtool', args, { cwd: join(CHECKOUT, 'deploy'), input });
  if (error) throw error;
  return { status, output: String(stdout) + String(stderr) };
}

/** One or more scrapes, as text. */
export class Scrape {
  readonly series: { name: string; labels: Labels; value: number }[];

  constructor(readonly text: string) {
    this.series = [...text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)].map(([, name = '', labels = '', value]) => ({
      name,
      labels: Object.fromEntries([...labels.matchAll(/(\w+)="(.*?)"/g)].map(([, key = '', one = '']) => [key, one])),
      value: Number(value),
    }));
  }

  /** Over the series of `handbrain_NAME` that have these labels. Nothing if there is none. */
  sum(name: string, labels: Labels = {}): number | undefined {
    const found = this.series.filter(
      (one) =>
        one.name === `handbrain_${name}` && Object.entries(labels).every(([key, value]) => one.labels[key] === value),
    );
    return found.length > 0 ? found.reduce((sum, { value }) => sum + value, 0) : undefined;
  }

  values(label: string): string[] {
    return [...new Set(this.series.flatMap(({ labels }) => labels[label] ?? []))].sort();
  }
}

/** Of a process that was started with `HANDBRAIN_METRICS_PORT=0`. */
export async function metricsUrl(launched: Launched): Promise<string> {
  const port = await until(
    'it serves metrics',
    () => /"port":(\d+),"msg":"Serving metrics"/.exec(launched.stderr)?.[1],
  );
  return `http://127.0.0.1:${port}`;
}

/** A real server on loopback. It ends with its project. */
export class Prometheus {
  private constructor(private readonly url: string) {}

  static async start(project: Project, target: string, token: string, labels: Labels = {}): Promise<Prometheus> {
    const job = {
      job_name: 'handbrain',
      authorization: { credentials: token },
      static_configs: [{ targets: [target], labels }],
    };
    const config = { global: { scrape_interval: '1s' }, scrape_configs: [job] };
    const address = `127.0.0.1:${await getPort()}`;
    const flags = [
      `--config.file=${await project.write('prometheus.yml', JSON.stringify(config))}`,
      `--storage.tsdb.path=${join(project.dir, 'prometheus')}`,
      `--web.listen-address=${address}`,
    ];
    project.launch(flags, {}, ['prometheus']);
    await until('Prometheus is ready', async () => (await fetch(`http://${address}/-/ready`).catch(() => null))?.ok);
    return new Prometheus(`http://${address}`);
  }

  /** As of a time in seconds, or else of now. Throws if it does not parse. */
  async query(query: string, time = ''): Promise<{ metric: Labels; value: [number, string] }[]> {
    const body = new URLSearchParams({ query, time });
    const response = await fetch(`${this.url}/api/v1/query`, { method: 'POST', body });
    if (!response.ok) throw new Error(`${query}: ${await response.text()}`);
    return ((await response.json()) as { data: { result: Awaited<ReturnType<Prometheus['query']>> } }).data.result;
  }
}

const KEYWORDS = ['and', 'or', 'unless', 'offset', 'sum', 'min', 'max'];

/** The metrics that a query selects, each with the labels that it matches, and the labels that it groups by. */
export function namesIn(query: string): { metrics: [name: string, labels: string[]][]; grouping: string[] } {
  const words = (text = ''): string[] => text.match(/\b[a-z_]\w*/g) ?? [];
  const bare = query.replace(/".*?"|\[.*?\]/g, '');
  const clause = /\b(?:by|on|without|ignoring) \((.*?)\)/g;
  const selectors = [...bare.replace(clause, '').matchAll(/\b([a-z_]\w*)\b(?!\()(\{.*?\})?/g)];
  return {
    metrics: selectors.flatMap(([, name = '', labels]) => (KEYWORDS.includes(name) ? [] : [[name, words(labels)]])),
    grouping: [...bare.matchAll(clause)].flatMap(([, labels]) => words(labels)),
  };
}
