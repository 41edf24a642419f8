import { Badge, Group } from '@mantine/core';
import { Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import type { SecretInfo } from '#shared/contracts';
import { api } from '../api/client';
import { useAll } from '../api/hooks';
import { Breakable } from '../ui/breakable';
import { ListTable } from '../ui/data-table';
import { IN_ROW } from '../ui/dialog-button';
import { Empty } from '../ui/empty';
import { Named } from '../ui/name-cell';
import { Page } from '../ui/page';
import { RemoveButton } from '../ui/remove-button';
import { Time } from '../ui/time';
import { SecretDialog } from './secret-dialog';

function Actions({ secret }: { secret: SecretInfo }): ReactNode {
  const { name, user } = secret;
  if (name.startsWith('@')) return <Badge>Kept by Skillyard</Badge>;
  return (
    <Group gap={0} justify="flex-end">
      <SecretDialog label="Replace" button={IN_ROW} {...secret} />
      <RemoveButton
        name={name}
        remove={() =>
          api.delete('/v1/secrets/{name}', { params: { name }, query: { user: user ?? undefined } })
        }
      >
        Skills that need it will fail until it is set again.
      </RemoveButton>
    </Group>
  );
}

export default function SecretsPage(): ReactNode {
  return (
    <Page
      title="Secrets"
      about="Write-only. Skills hold a placeholder, and the value goes only to its hosts."
      actions={<SecretDialog label="Set a secret" />}
    >
      <ListTable
        query={useAll('/v1/secrets')}
        rowKey={({ name, user }) => `${name} ${user ?? ''}`}
        empty={
          <Empty icon={Lock} title="No secrets are set">
            A skill's page says which ones it needs.
          </Empty>
        }
        columns={[
          {
            title: 'Secret',
            cell: ({ name, user, hosts, expose }) => (
              <Named
                name={
                  <>
                    <Breakable>{name}</Breakable>{' '}
                    {user && (
                      <Badge component="span" hiddenFrom="md">
                        {user}
                      </Badge>
                    )}{' '}
                    {expose && (
                      <Badge component="span" color="orange">
                        Exposed
                      </Badge>
                    )}
                  </>
                }
                note={hosts.join(', ') || 'Bound to no host'}
              />
            ),
          },
          { title: 'For', wide: true, cell: ({ user }) => user ?? 'Everyone' },
          { title: 'In bodies', wide: true, cell: ({ inBody }) => (inBody ? 'Yes' : 'No') },
          { title: 'Set', wide: true, cell: ({ updatedAt }) => <Time at={updatedAt} /> },
          { cell: (secret) => <Actions secret={secret} /> },
        ]}
      />
    </Page>
  );
}
