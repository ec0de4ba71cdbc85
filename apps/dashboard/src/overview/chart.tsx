import { useEffect, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import type uPlot from 'uplot';
import type { Stats } from '#contracts';
import { formatDuration } from '../format.js';
import { Card } from '../kit/index.js';
import { momentText, valueText, type Chart } from './charts.js';
import { mountPlot } from './plot.js';

const NOWHERE = { left: -10, top: -10 };

/** Its figures are those of the whole range, or of the step under the pointer. Arrow keys move among the steps. */
export function ChartCard({ chart, stats: { points, total, step_ms } }: { chart: Chart; stats: Stats }): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [at, setAt] = useState<number | null>(null);

  useEffect(() => {
    const mounted = new AbortController();
    if (element.current) plot.current = mountPlot(element.current, chart, setAt, mounted.signal);
    return () => mounted.abort();
  }, [chart]);

  useEffect(() => {
    const values = chart.series.map(({ read }) => points.map((point) => read(point) ?? null));
    plot.current?.setData([points.map((point) => Date.parse(point.at) / 1000), ...values]);
  }, [chart, points]);

  const last = points.length - 1;
  function move(event: KeyboardEvent): void {
    const from = at ?? last + 1;
    const to = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: last }[event.key];
    if (to === undefined || event.altKey || !plot.current) return;
    event.preventDefault();
    const time = plot.current.data[0][Math.max(0, Math.min(last, to))] ?? 0;
    plot.current.setCursor({ left: plot.current.valToPos(time, 'x'), top: 0 });
  }

  const point = at === null ? undefined : points[at];
  const when = point ? momentText(point.at) + (at === last ? ', so far' : '') : 'Whole range';
  const figures = chart.series.map((series) => ({ ...series, text: valueText(chart, series, point ?? total) }));
  return (
    <Card flush title={chart.title} actions={<small>{chart.about(formatDuration(step_ms))}</small>}>
      <div className="legend">
        <dl>
          {figures.map(({ name, tone, text }) => (
            <div key={name} data-tone={tone}>
              <dt>
                <span className="dot" /> {name}
              </dt>
              <dd>{text}</dd>
            </div>
          ))}
        </dl>
        <small>{when}</small>
      </div>
      <div
        ref={element}
        className="plot"
        role="slider"
        tabIndex={0}
        aria-label={`${chart.title} over time`}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={at ?? last}
        aria-valuetext={`${when}: ${figures.map(({ name, text }) => `${name} ${text}`).join(', ')}`}
        onKeyDown={move}
        onBlur={() => plot.current?.setCursor(NOWHERE)}
      />
    </Card>
  );
}
