import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Call } from '#shared/contracts';
import { StatusBadge, TierBadge } from '../ui/badges';
import type { Column } from '../ui/data-table';
import { formatDuration } from '../ui/format';
import { RowLink } from '../ui/links';
import { Revealed } from '../ui/revealed';
import { Time } from '../ui/time';
import { Actor } from './actor';
import { callDuration } from './use-call';

function Summary({ call: { id, tool, args, dryRun } }: { call: Call }): ReactNode {
  const values = Object.values(args)
    .filter((value) => value !== '')
    .map((value) => (typeof value === 'string' ? value : JSON.stringify(value)));
  return (
    <>
      <RowLink to={`/calls/${id}`}>{tool}</RowLink>
      {dryRun && ' (dry run)'}
      <Text size="xs" c="dimmed" lineClamp={1} maw={380}>
        <Revealed>{values.join(' · ').slice(0, 200)}</Revealed>
      </Text>
    </>
  );
}

export const CALL: Column<Call> = { title: 'Tool', cell: (call) => <Summary call={call} /> };
export const STATUS: Column<Call> = {
  title: 'Status',
  cell: ({ status }) => <StatusBadge status={status} />,
};
export const TIER: Column<Call> = {
  title: 'Tier',
  wide: true,
  cell: ({ tier }) => <TierBadge tier={tier} />,
};
export const CALLER: Column<Call> = {
  title: 'Caller',
  wide: true,
  cell: ({ keyId, user }) => (
    <>
      <Actor actor={`key:${keyId}`} />
      <Text size="xs" c="dimmed" truncate maw={180}>
        {user}
      </Text>
    </>
  ),
};
export const TOOK: Column<Call> = {
  title: 'Took',
  wide: true,
  right: true,
  cell: (call) => formatDuration(callDuration(call)),
};
export const WHEN: Column<Call> = {
  title: 'When',
  right: true,
  cell: ({ createdAt }) => <Time at={createdAt} />,
};
