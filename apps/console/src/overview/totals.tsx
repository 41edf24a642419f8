import { Paper, SimpleGrid, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { CallSummary } from '#shared/contracts';
import { formatCount, formatDuration } from '../ui/format';

export function Totals({ total: { calls, errors, p50Ms, p95Ms } }: { total: CallSummary }): ReactNode {
  const figures = {
    'Calls ended': formatCount(calls),
    'Error rate': calls > 0 ? `${((100 * errors) / calls).toFixed(1)}%` : '–',
    'Median latency': formatDuration(p50Ms),
    '95th percentile': formatDuration(p95Ms),
  };
  return (
    <SimpleGrid cols={{ base: 2, md: 4 }}>
      {Object.entries(figures).map(([label, figure]) => (
        <Paper key={label} px="md" py="sm">
          <Text size="sm" c="dimmed">
            {label}
          </Text>
          <Text fz={26} fw={650}>
            {figure}
          </Text>
        </Paper>
      ))}
    </SimpleGrid>
  );
}
