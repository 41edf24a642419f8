import { BarChart, LineChart } from '@mantine/charts';
import { Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Stats } from '#shared/contracts';
import { TIER_COLORS, TIERS } from '../ui/badges';
import { formatCompact, formatDuration } from '../ui/format';
import { Section } from '../ui/section';

const BY_TIER = TIERS.map((name) => ({ name, color: `${TIER_COLORS[name]}.5` }));
const ERRORS = [
  { name: 'errors', label: 'Errors', color: 'red.5' },
  { name: 'refused', label: 'Refused', color: 'yellow.5' },
];
const LATENCY = [
  { name: 'p95Ms', label: '95th percentile', color: 'indigo.3' },
  { name: 'p50Ms', label: 'Median', color: 'indigo.7' },
];

export function Charts({ series, showsDays }: { series: Stats['series']; showsDays: boolean }): ReactNode {
  const clock = new Intl.DateTimeFormat(undefined, {
    weekday: showsDays ? 'short' : undefined,
    hour: '2-digit',
    minute: '2-digit',
    hourCycle: 'h23',
  });
  const common = {
    data: series.map(({ at, byTier, ...figures }) => ({
      time: clock.format(new Date(at)),
      ...byTier,
      ...figures,
    })),
    dataKey: 'time',
    tickLine: 'none',
    xAxisProps: { minTickGap: 40 },
  } as const;
  const counts = {
    ...common,
    valueFormatter: formatCompact,
    yAxisProps: { width: 36, allowDecimals: false },
  };
  return (
    <div className="columns">
      <Section title="Calls by tier">
        <BarChart
          {...counts}
          h={302}
          type="stacked"
          series={BY_TIER}
          withLegend
          legendProps={{ position: 'bottom', itemSorter: null }}
        />
      </Section>
      <Stack>
        <Section title="Errors and refusals">
          <BarChart {...counts} h={112} type="stacked" series={ERRORS} />
        </Section>
        <Section title="Latency">
          <LineChart
            {...common}
            h={112}
            series={LATENCY}
            curveType="monotone"
            dotProps={{ r: 1.5 }}
            valueFormatter={formatDuration}
          />
        </Section>
      </Stack>
    </div>
  );
}
