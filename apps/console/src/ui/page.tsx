import { Anchor, Group, Stack, Text, Title } from '@mantine/core';
import { ArrowLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';

interface PageProps {
  title: string;
  about?: ReactNode;
  badges?: ReactNode;
  actions?: ReactNode;
  /** The name of the list that this page is one item of. */
  parent?: string;
  children: ReactNode;
}

export function Page({ title, about, badges, actions, parent, children }: PageProps): ReactNode {
  return (
    <Stack>
      <title>{`${title} · Skillyard`}</title>
      <Group justify="space-between" align="flex-end" gap="sm">
        <Stack gap={2} flex="1 1 18rem">
          {parent && (
            <Anchor component={Link} to=".." c="dimmed" w="fit-content">
              <Group gap={4}>
                <ArrowLeft />
                {parent}
              </Group>
            </Anchor>
          )}
          <Group gap="xs">
            <Title order={1}>{title}</Title>
            {badges}
          </Group>
          {about && (
            <Text size="sm" c="dimmed">
              {about}
            </Text>
          )}
        </Stack>
        <Group gap="xs">{actions}</Group>
      </Group>
      {children}
    </Stack>
  );
}
