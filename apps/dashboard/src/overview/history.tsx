import type { ReactNode } from 'react';
import type { Stats, StatsPoint, StatsRange } from '#contracts';
import { useGet } from '../api/queries.js';
import { Card, Empty, Loaded, ParamSwitch, Table, type Column } from '../kit/index.js';
import { usePlace } from '../place.js';
import { ChartCard } from './chart.js';
import { CHARTS, momentText, valueText } from './charts.js';

const RANGES: Record<StatsRange, string> = { '15m': '15m', '1h': '1h', '6h': '6h', '24h': '24h', '7d': '7d' };
const DEFAULT_RANGE = '1h';

const COLUMNS: Column<StatsPoint>[] = [
  { title: 'From', grow: true, cell: ({ at }) => momentText(at) },
  ...CHARTS.flatMap((chart) =>
    chart.series.map((series) => ({
      title: series.name,
      right: true,
      cell: (point: StatsPoint) => valueText(chart, series, point),
    })),
  ),
];

function Figures({ stats, asTable }: { stats: Stats; asTable: boolean }): ReactNode {
  if (CHARTS.every(({ series }) => series.every(({ read }) => !read(stats.total)))) {
    return (
      <Card flush>
        <Empty icon="overview" title={`Nothing has happened in the last ${stats.range}`}>
          Choose a longer range, or submit a task with <code>handbrain run</code>.
        </Empty>
      </Card>
    );
  }
  return asTable ? (
    <Card flush>
      <Table label="Figures, newest first" columns={COLUMNS} rows={stats.points.toReversed()} keyOf={({ at }) => at} />
    </Card>
  ) : (
    <div className="charts">
      {CHARTS.map((chart) => (
        <ChartCard key={chart.title} chart={chart} stats={stats} />
      ))}
    </div>
  );
}

export function History(): ReactNode {
  const { range = DEFAULT_RANGE, view } = usePlace().params;
  const stats = useGet<Stats>('/v1/stats', { range }, { keep: true });
  return (
    <>
      <div className="row over-time">
        <h2>Over time</h2>
        <ParamSwitch param="view" label="View" options={{ '': 'Charts', table: 'Table' }} />
        <ParamSwitch param="range" label="Range" options={RANGES} fallback={DEFAULT_RANGE} />
      </div>
      <Loaded query={stats}>{(found) => <Figures stats={found} asTable={view === 'table'} />}</Loaded>
    </>
  );
}
