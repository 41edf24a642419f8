import { Text } from '@mantine/core';
import { Clock } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Stats } from '#shared/contracts';
import { TierBadge } from '../ui/badges';
import { DataTable } from '../ui/data-table';
import { Empty } from '../ui/empty';
import { formatCount, formatDuration } from '../ui/format';
import { RowLink, withQuery } from '../ui/links';
import { Section } from '../ui/section';

const SHOWN = 20;

export function ToolStats({ tools }: { tools: Stats['tools'] }): ReactNode {
  return (
    <Section title="Busiest tools" flush>
      {tools.length === 0 ? (
        <Empty icon={Clock} title="No call ended in this period" />
      ) : (
        <DataTable
          clickable
          rows={tools.slice(0, SHOWN)}
          rowKey={({ tool, tier }) => tool + tier}
          columns={[
            {
              title: 'Tool',
              cell: ({ tool }) => <RowLink to={withQuery('/calls', { tool })}>{tool}</RowLink>,
            },
            { title: 'Tier', wide: true, cell: ({ tier }) => <TierBadge tier={tier} /> },
            { title: 'Calls', right: true, cell: ({ calls }) => formatCount(calls) },
            {
              title: 'Errors',
              right: true,
              cell: ({ errors }) => (
                <Text inherit c={errors > 0 ? 'red' : 'dimmed'}>
                  {formatCount(errors)}
                </Text>
              ),
            },
            { title: 'Median', right: true, wide: true, cell: ({ p50Ms }) => formatDuration(p50Ms) },
            { title: '95th', right: true, wide: true, cell: ({ p95Ms }) => formatDuration(p95Ms) },
          ]}
        />
      )}
    </Section>
  );
}
