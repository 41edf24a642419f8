import { Paper, SimpleGrid, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { CallSummary } from '#shared/contracts';
import { formatCount, formatDuration, plural } from '../ui/format';
import { TextLink } from '../ui/links';

/** The part of all requests that ended in an error or were refused. */
export function failureShare({ calls, errors, refused }: CallSummary): number {
  return (errors + refused) / Math.max(1, calls + refused);
}

function formatShare(share: number): string {
  return share > 0 && share < 0.001 ? '< 0.1%' : `${(100 * share).toFixed(1)}%`;
}

export function Totals({ total, refusalsLink }: { total: CallSummary; refusalsLink: string }): ReactNode {
  const { calls, errors, refused, p50Ms, p95Ms } = total;
  const requests = calls + refused;
  const figures = [
    { label: 'Calls ended', figure: formatCount(calls), note: plural(errors, 'error') },
    { label: 'Refused', figure: formatCount(refused), note: <TextLink to={refusalsLink}>See why</TextLink> },
    {
      label: 'Failed or refused',
      figure: requests > 0 ? formatShare(failureShare(total)) : '–',
      note: `of ${plural(requests, 'request')}`,
    },
    {
      label: 'Median latency',
      figure: formatDuration(p50Ms),
      note: `95th percentile ${formatDuration(p95Ms)}`,
    },
  ];
  return (
    <SimpleGrid cols={{ base: 2, md: 4 }}>
      {figures.map(({ label, figure, note }) => (
        <Paper key={label} role="group" aria-label={label} px="md" py="sm">
          <Text size="sm" c="dimmed">
            {label}
          </Text>
          <Text fz={26} fw={650}>
            {figure}
          </Text>
          <Text size="xs" c="dimmed">
            {note}
          </Text>
        </Paper>
      ))}
    </SimpleGrid>
  );
}
