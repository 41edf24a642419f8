import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Breakable } from './breakable';
import { Revealed } from './hidden-characters';

interface NamedProps {
  name: ReactNode;
  note?: ReactNode;
  error?: string | null;
}

/** The first cell of a row. */
export function Named({ name, note, error }: NamedProps): ReactNode {
  return (
    <>
      <Text size="sm" fw={600} lineClamp={8}>
        <Breakable>{name}</Breakable>
      </Text>
      <Text size="xs" c="dimmed" lineClamp={2}>
        <Breakable>{note}</Breakable>
      </Text>
      <Text size="xs" c="red">
        <Revealed>{error}</Revealed>
      </Text>
    </>
  );
}
