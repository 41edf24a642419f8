import type { ReactNode } from 'react';
import type { QueueDepth } from '#shared/contracts';
import { LIVE_MS, useAll } from '../api/hooks';
import { TierBadge } from '../ui/badges';
import { DataTable, type Column } from '../ui/data-table';
import { formatCount } from '../ui/format';
import { Loaded } from '../ui/loaded';
import { Section } from '../ui/section';

const COLUMNS: Column<QueueDepth>[] = [
  { title: 'Tier', cell: ({ tier }) => <TierBadge tier={tier} /> },
  { title: 'Held', right: true, cell: ({ held }) => formatCount(held) },
  { title: 'Queued', right: true, cell: ({ queued }) => formatCount(queued) },
  { title: 'Running', right: true, cell: ({ running }) => formatCount(running) },
];

export function QueueDepths(): ReactNode {
  const depths = useAll('/v1/stats/queues', { refetchInterval: LIVE_MS });
  return (
    <Section title="Queue depth" flush>
      <Loaded query={depths}>
        {(rows) => <DataTable dense rows={rows} rowKey={({ tier }) => tier} columns={COLUMNS} />}
      </Loaded>
    </Section>
  );
}
