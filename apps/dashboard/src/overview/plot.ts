import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import type { Chart } from './charts.js';

const HEIGHT = 180;
const FONT = '11px system-ui, sans-serif';
const DAY_SECONDS = 86_400;

const clock = new Intl.DateTimeFormat(undefined, { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' });
const day = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

/** A canvas knows no CSS variables, so an element resolves each, whenever the chart is drawn. */
function colour(token: string, opacity = 1): (plot: uPlot) => string {
  return ({ root }) => {
    root.style.color = `color-mix(in srgb, var(--${token}) ${100 * opacity}%, transparent)`;
    return getComputedStyle(root).color;
  };
}

/** A value between two gaps has no line, and would not be seen without a point. */
function alone({ data }: uPlot, series: number): number[] {
  const values = [...(data[series] ?? [])];
  const isGap = (nth: number): boolean => typeof values[nth] !== 'number';
  return values.flatMap((_, nth) => (!isGap(nth) && isGap(nth - 1) && isGap(nth + 1) ? nth : []));
}

/** Half a step on either side, so that the first bar and the last are whole. */
function withMargin({ data: [times] }: uPlot, first: number, last: number): uPlot.Range.MinMax {
  const margin = (last - first) / times.length / 2;
  return times.length > 1 ? [first - margin, last + margin] : [null, null];
}

function optionsFor({ series, format, ticks, bars }: Chart): Omit<uPlot.Options, 'width'> {
  const axis = { stroke: colour('muted'), font: FONT, ticks: { show: false } };
  return {
    height: HEIGHT,
    padding: [12, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, sync: { key: 'overview', scales: ['x', null] } },
    scales: { x: { range: withMargin }, y: { range: (_, __, max) => [0, max > 0 ? max * 1.1 : 1] } },
    axes: [
      {
        ...axis,
        size: 28,
        space: 70,
        grid: { show: false },
        values: (_, times, __, ___, step) =>
          times.map((time) => (step < DAY_SECONDS ? clock : day).format(time * 1000)),
      },
      {
        ...axis,
        size: 60,
        space: 32,
        ...(ticks && { incrs: ticks }),
        grid: { stroke: colour('line'), width: 1 },
        values: (_, values) => values.map(format),
      },
    ],
    series: [
      {},
      ...series.map(({ tone }, nth) => ({
        stroke: colour(tone),
        width: bars ? 0 : 1.5,
        fill: nth === 0 ? colour(tone, bars ? 0.85 : 0.1) : undefined,
        paths: bars ? uPlot.paths.bars?.({ size: [0.7, 24] }) : undefined,
        points: { show: false, filter: alone, size: 5, fill: colour(tone) },
      })),
    ],
  };
}

/** Draws a chart in an element, and follows its width and the theme until the signal aborts. */
export function mountPlot(
  element: HTMLElement,
  chart: Chart,
  onCursor: (nth: number | null) => void,
  signal: AbortSignal,
): uPlot {
  const hooks = { setCursor: [({ cursor }: uPlot): void => onCursor(cursor.idx ?? null)] };
  const empty: uPlot.AlignedData = [[], ...chart.series.map(() => [])];
  const plot = new uPlot({ ...optionsFor(chart), width: element.clientWidth, hooks }, empty, element);
  const redraw = (): void => plot.redraw(false);
  const size = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT }));
  const theme = new MutationObserver(redraw);
  size.observe(element);
  theme.observe(document.documentElement, { attributeFilter: ['data-theme'] });
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', redraw, { signal });
  signal.addEventListener('abort', () => {
    size.disconnect();
    theme.disconnect();
    plot.destroy();
  });
  return plot;
}
