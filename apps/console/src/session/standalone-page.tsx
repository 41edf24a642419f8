import { Center, Paper, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { Brand } from '../shell/brand';

interface CardPageProps {
  title: string;
  footer?: ReactNode;
  children: ReactNode;
}

/** A page outside the console's menus. */
export function CardPage({ title, footer, children }: CardPageProps): ReactNode {
  return (
    <Center component="main" mih="100dvh" p="md">
      <title>{`${title} · Skillyard`}</title>
      <Stack w={440} miw={0} align="center">
        <Brand />
        <Paper p="xl" w="100%">
          <Stack gap="sm">
            <Title order={1}>{title}</Title>
            {children}
          </Stack>
        </Paper>
        <Text size="sm" c="dimmed" ta="center">
          {footer}
        </Text>
      </Stack>
    </Center>
  );
}
