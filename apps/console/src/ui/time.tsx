import { Text } from '@mantine/core';
import { useForceUpdate, useInterval } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { formatMoment, formatRelative } from './format';

export function Time({ at }: { at: string }): ReactNode {
  useInterval(useForceUpdate(), 30_000, { autoInvoke: true });
  return (
    <Text component="time" inherit dateTime={at} title={formatMoment(at)} style={{ whiteSpace: 'nowrap' }}>
      {formatRelative(at)}
    </Text>
  );
}
