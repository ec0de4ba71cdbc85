import type { Figures } from '#contracts';
import { formatDuration, formatNumber } from '../format.js';
import type { Tone } from '../kit/index.js';

export interface Series {
  name: string;
  tone: Tone;
  /** Of one step, or of the whole range. Nothing leaves a gap. */
  read: (figures: Figures) => number | undefined;
}

export interface Chart {
  title: string;
  /** What a point stands for, given the length of a step. */
  about: (step: string) => string;
  series: Series[];
  format: (value: number) => string;
  /** The distances that the lines of its scale may have. */
  ticks?: number[];
  bars?: boolean;
}

const WHOLE = [0, 1, 2, 3, 4, 5, 6, 7, 8].flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power));
const SECONDS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200];
const MILLIS = [...WHOLE.slice(0, 9), ...SECONDS.map((one) => one * 1000), ...WHOLE.map((days) => days * 86_400_000)];

export const CHARTS: Chart[] = [
  {
    title: 'Throughput',
    about: (step) => `Root tasks per ${step}`,
    format: formatNumber,
    ticks: WHOLE,
    series: [
      { name: 'Created', tone: 'busy', read: ({ tasks }) => tasks.created },
      { name: 'Completed', tone: 'good', read: ({ tasks }) => tasks.completed },
      { name: 'Failed or rejected', tone: 'bad', read: ({ tasks }) => tasks.failed + tasks.rejected },
    ],
  },
  {
    title: 'Latency',
    about: () => 'From creation to completion',
    format: formatDuration,
    ticks: MILLIS,
    series: [
      { name: 'Median', tone: 'busy', read: ({ latency_ms }) => latency_ms?.p50 },
      { name: 'p95', tone: 'wait', read: ({ latency_ms }) => latency_ms?.p95 },
      { name: 'p99', tone: 'warn', read: ({ latency_ms }) => latency_ms?.p99 },
    ],
  },
  {
    title: 'Backlog',
    about: () => 'Turns that wait for a worker',
    format: formatNumber,
    ticks: WHOLE,
    series: [{ name: 'Peak backlog', tone: 'warn', read: ({ backlog }) => backlog }],
  },
  {
    title: 'Cost',
    about: (step) => `What steps cost per ${step}`,
    format: formatNumber,
    bars: true,
    series: [{ name: 'Spent', tone: 'wait', read: ({ cost }) => cost }],
  },
];

export function valueText({ format }: Chart, { read }: Series, figures: Figures): string {
  const value = read(figures);
  return value === undefined ? '–' : format(value);
}

const moment = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  second: '2-digit',
  hourCycle: 'h23',
});

export const momentText = (at: string): string => moment.format(Date.parse(at));
