import { Anchor, AppShell, Box, Burger, Group } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Suspense, type ReactNode } from 'react';
import { Outlet, ScrollRestoration, useLocation } from 'react-router';
import { Placeholder } from '../ui/loaded';
import { Account } from './account';
import { Brand } from './brand';
import { Navigation } from './navigation';

export function Layout(): ReactNode {
  const [isMenuOpen, menu] = useDisclosure();
  const { pathname } = useLocation();
  return (
    <AppShell
      header={{ height: 56 }}
      navbar={{ width: 216, breakpoint: 'sm', collapsed: { mobile: !isMenuOpen } }}
      padding={{ base: 'sm', sm: 'xl' }}
    >
      <AppShell.Header>
        <Group h="100%" px="md" gap="sm" wrap="nowrap">
          <Anchor href="#main" className="skip-link">
            Skip to content
          </Anchor>
          <Burger opened={isMenuOpen} onClick={menu.toggle} hiddenFrom="sm" size="sm" aria-label="Menu" />
          <Brand />
          <Account />
        </Group>
      </AppShell.Header>
      <AppShell.Navbar
        px="sm"
        pb="sm"
        style={{ overflowY: 'auto' }}
        visibleFrom={isMenuOpen ? undefined : 'sm'}
      >
        <Navigation onNavigate={menu.close} />
      </AppShell.Navbar>
      <AppShell.Main id="main">
        <Box maw={1280} mx="auto">
          <Suspense key={pathname} fallback={<Placeholder />}>
            <Outlet />
          </Suspense>
        </Box>
      </AppShell.Main>
      <ScrollRestoration />
    </AppShell>
  );
}
