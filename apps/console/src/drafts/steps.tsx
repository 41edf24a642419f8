import { Badge } from '@mantine/core';
import type { ReactNode } from 'react';
import type { DraftDetail } from '#shared/contracts';
import { TierBadge } from '../ui/badges';
import { DataTable } from '../ui/data-table';
import { Section } from '../ui/section';

export function Steps({ steps }: Pick<DraftDetail, 'steps'>): ReactNode {
  if (steps.length === 0) return null;
  return (
    <Section title="Steps" flush>
      <DataTable
        rows={steps.map((step, index) => ({ ...step, number: index + 1 }))}
        rowKey={({ number }) => number}
        columns={[
          { title: 'Tool', cell: ({ number, tool }) => `${number}. ${tool}` },
          {
            title: 'Tier',
            right: true,
            cell: ({ tier }) => (tier ? <TierBadge tier={tier} /> : <Badge color="red">Gone</Badge>),
          },
        ]}
      />
    </Section>
  );
}
