import {
  ActionIcon,
  Button,
  Group,
  Menu,
  useComputedColorScheme,
  useMantineColorScheme,
} from '@mantine/core';
import { BookOpen, ChevronDown, LogOut, Moon, Sun } from 'lucide-react';
import type { ReactNode } from 'react';
import { useMutationWithNotice } from '../api/changes';
import { useIdentity } from '../session/identity';
import { signOut } from '../session/session';
import { Revealed } from '../ui/hidden-characters';

export function Account(): ReactNode {
  const { tenant, name, role, roles, person } = useIdentity();
  const { toggleColorScheme } = useMantineColorScheme();
  const isDark = useComputedColorScheme() === 'dark';
  const leave = useMutationWithNotice(
    () => signOut(),
    () => 'Signed out.',
  );
  return (
    <Group ml="auto" gap="xs" wrap="nowrap" miw={0}>
      <ActionIcon
        variant="subtle"
        color="gray"
        size="lg"
        onClick={toggleColorScheme}
        aria-label={isDark ? 'Use the light theme' : 'Use the dark theme'}
      >
        {isDark ? <Sun /> : <Moon />}
      </ActionIcon>
      <Menu position="bottom-end" width={220}>
        <Menu.Target>
          <Button variant="default" size="xs" rightSection={<ChevronDown />}>
            {role === 'operator' ? 'operator' : tenant.slug}
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Label style={{ overflowWrap: 'anywhere' }}>
            <Revealed>{person ? name : `Key “${name}”`}</Revealed>, role {roles.join(' and ')}
          </Menu.Label>
          <Menu.Item component="a" href="/docs" leftSection={<BookOpen />}>
            API reference
          </Menu.Item>
          <Menu.Item leftSection={<LogOut />} onClick={() => leave.mutate()}>
            Sign out
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
    </Group>
  );
}
