import { Button, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Clock } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Stats } from '#shared/contracts';
import { TierBadge } from '../ui/badges';
import { DataTable, type Column } from '../ui/data-table';
import { Empty } from '../ui/empty';
import { formatCount, formatDuration } from '../ui/format';
import { RowLink, withQuery } from '../ui/links';
import { Section } from '../ui/section';
import { failureShare } from './totals';

type ToolFigures = Stats['tools'][number];

const SHOWN = 10;

function Count({ of, color }: { of: number; color: string }): ReactNode {
  return (
    <Text inherit c={of > 0 ? `var(--mantine-color-${color}-light-color)` : 'dimmed'}>
      {formatCount(of)}
    </Text>
  );
}

const COLUMNS: Column<ToolFigures>[] = [
  { title: 'Tool', cell: ({ tool }) => <RowLink to={withQuery('/calls', { tool })}>{tool}</RowLink> },
  { title: 'Tier', wide: true, cell: ({ tier }) => <TierBadge tier={tier} /> },
  { title: 'Calls', right: true, cell: ({ calls }) => formatCount(calls) },
  { title: 'Errors', right: true, cell: ({ errors }) => <Count of={errors} color="red" /> },
  { title: 'Refused', right: true, cell: ({ refused }) => <Count of={refused} color="orange" /> },
  { title: 'Median', right: true, wide: true, cell: ({ p50Ms }) => formatDuration(p50Ms) },
  { title: '95th', right: true, wide: true, cell: ({ p95Ms }) => formatDuration(p95Ms) },
];

function ToolTable({ title, tools }: { title: string; tools: ToolFigures[] }): ReactNode {
  const [showsAll, { toggle }] = useDisclosure();
  const more = tools.length > SHOWN && (
    <Button variant="subtle" size="compact-sm" onClick={toggle}>
      {showsAll ? `Show the first ${SHOWN}` : `Show all ${formatCount(tools.length)}`}
    </Button>
  );
  return (
    <Section title={title} actions={more} flush>
      {tools.length === 0 ? (
        <Empty icon={Clock} title="No call ended in this period" />
      ) : (
        <DataTable
          clickable
          dense
          rows={showsAll ? tools : tools.slice(0, SHOWN)}
          rowKey={({ tool, tier }) => tool + tier}
          columns={COLUMNS}
        />
      )}
    </Section>
  );
}

export function ToolStats({ tools }: { tools: ToolFigures[] }): ReactNode {
  const failing = tools
    .filter((tool) => failureShare(tool) > 0)
    .sort((a, b) => failureShare(b) - failureShare(a));
  return (
    <Stack>
      {failing.length > 0 && <ToolTable title="Most often failed or refused" tools={failing} />}
      <ToolTable title="Busiest tools" tools={tools.filter(({ calls }) => calls > 0)} />
    </Stack>
  );
}
