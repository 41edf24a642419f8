import { Group, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Sso } from '#shared/contracts';
import { api, readIfSet } from '../api/client';
import { Tags } from '../ui/badges';
import { IN_ROW, ModalButton } from '../ui/dialog-button';
import { DescriptionList } from '../ui/description-list';
import { Loaded } from '../ui/loaded';
import { RemoveButton } from '../ui/remove-button';
import { Section } from '../ui/section';
import { listGroups, ProviderForm, ROLE_LABELS, ROLES } from './provider-form';

function ProviderFacts({ sso }: { sso: Sso }): ReactNode {
  const roles = ROLES.map((role) => {
    const groups = listGroups(sso, role);
    return [ROLE_LABELS[role], groups.length > 0 && <Tags of={groups} />] as const;
  });
  return (
    <DescriptionList
      of={{
        Issuer: sso.issuer,
        Client: sso.clientId,
        'Redirect address': sso.redirectUri,
        Audience: sso.audience,
        ...Object.fromEntries(roles),
      }}
    />
  );
}

export function ProviderSection(): ReactNode {
  const query = useQuery({
    queryKey: ['sso'],
    queryFn: () => readIfSet(api.getVersioned('/v1/sso')),
    gcTime: 0,
  });
  const stored = query.data;
  const actions = stored && (
    <Group gap={4}>
      <ModalButton
        label={stored.value ? 'Edit' : 'Connect a provider'}
        title="Single sign-on"
        button={IN_ROW}
      >
        {(close) => <ProviderForm stored={stored} close={close} />}
      </ModalButton>
      {stored.value && (
        <RemoveButton verb="Remove" name="the provider" remove={() => api.delete('/v1/sso')}>
          Everyone's sessions and grants end. Keys go on working.
        </RemoveButton>
      )}
    </Group>
  );
  return (
    <Section title="Single sign-on" actions={actions}>
      <Loaded query={query}>
        {({ value }) =>
          value ? (
            <ProviderFacts sso={value} />
          ) : (
            <Text size="sm" c="dimmed">
              Connect an OpenID Connect provider, such as Okta, Entra ID, Google or Keycloak.
            </Text>
          )
        }
      </Loaded>
    </Section>
  );
}
