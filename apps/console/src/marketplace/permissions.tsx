import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Permissions } from '#shared/contracts';
import { DescriptionList } from '../ui/description-list';

interface ReachProps {
  of: Permissions;
  /** Extra rows for the same table. */
  more: Record<string, ReactNode>;
}

export function SkillAccess({
  of: { hosts, secrets, permission_details: details },
  more,
}: ReachProps): ReactNode {
  const noted = (title: string, note: string): ReactNode => (
    <div key={title}>
      {title}
      <Text size="xs" c="dimmed">
        {note}
      </Text>
    </div>
  );
  return (
    <DescriptionList
      of={{
        'Can reach': hosts.join(', ') || 'No host',
        Secrets:
          secrets.length === 0 ? 'None' : secrets.map(({ name, hosts }) => noted(name, hosts.join(', '))),
        Permissions:
          details.length === 0 ? 'None' : details.map(({ label, description }) => noted(label, description)),
        ...more,
      }}
    />
  );
}
