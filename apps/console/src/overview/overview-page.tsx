import { Group, SegmentedControl, SimpleGrid } from '@mantine/core';
import { keepPreviousData } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { unchecked } from '#shared/sdk';
import { useGet } from '../api/hooks';
import { ToolFilter } from '../calls/tool-filter';
import { TIERS } from '../ui/badges';
import { ChoiceFilter, useFilters } from '../ui/filters';
import { withQuery } from '../ui/links';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { Charts } from './charts';
import { FirstCall } from './first-call';
import { Limits } from './limits';
import { QueueDepths } from './queue-depths';
import { ToolStats } from './tool-stats';
import { Totals } from './totals';

const RANGES = [
  { value: '1h', label: 'Hour' },
  { value: '24h', label: 'Day' },
  { value: '7d', label: 'Week' },
];

function Dashboard(): ReactNode {
  const { values, bind } = useFilters('range', 'tier', 'tool');
  const stats = useGet('/v1/stats/calls', {
    query: { ...values, range: unchecked(values.range), tier: unchecked(values.tier) },
    refetchInterval: 5000,
    placeholderData: keepPreviousData,
  });
  const range = values.range ?? '1h';
  return (
    <Page
      title="Overview"
      actions={
        <>
          <Group grow gap="xs" w={{ base: '100%', xs: 340 }}>
            <ChoiceFilter label="Tier" data={TIERS} {...bind('tier')} />
            <ToolFilter {...bind('tool')} />
          </Group>
          <SegmentedControl
            aria-label="Period"
            data={RANGES}
            value={range}
            onChange={bind('range').onChange}
          />
        </>
      }
    >
      <Loaded query={stats}>
        {({ total, series, tools }) => (
          <>
            <Totals
              total={total}
              refusalsLink={withQuery('/calls', {
                status: 'refused',
                tier: values.tier,
                tool: values.tool,
                since: series[0]?.at,
              })}
            />
            <Charts series={series} showsDays={range === '7d'} />
            <div className="columns">
              <ToolStats tools={tools} />
              <SimpleGrid>
                <Limits />
                <QueueDepths />
              </SimpleGrid>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

export default function OverviewPage(): ReactNode {
  const latest = useGet('/v1/activity', {
    query: { limit: 1 },
    refetchInterval: ({ state: { data } }) => data?.items.length === 0 && 2000,
  });
  return <Loaded query={latest}>{({ items }) => (items.length > 0 ? <Dashboard /> : <FirstCall />)}</Loaded>;
}
