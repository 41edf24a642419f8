import { Anchor, Paper, Text } from '@mantine/core';
import { Link2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { OAuthConnection, OAuthProvider } from '#shared/contracts';
import { api, path } from '../api/client';
import { useAll } from '../api/hooks';
import { CodeBlock } from '../ui/code-block';
import { DataTable } from '../ui/data-table';
import { DialogButton } from '../ui/dialog-button';
import { Empty } from '../ui/empty';
import { DescriptionList } from '../ui/description-list';
import { TextInput } from '../ui/inputs';
import { TextLink } from '../ui/links';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { RemoveButton } from '../ui/remove-button';
import { Section } from '../ui/section';
import { Time } from '../ui/time';
import { SecretDialog } from './secret-dialog';

function Connect({ name }: { name: string }): ReactNode {
  return (
    <DialogButton
      label="Connect an account"
      confirm="Make a link"
      button={{ size: 'xs' }}
      submit={(fields) =>
        api.post('/v1/oauth/connections/{name}', { params: { name }, body: { user: fields.text('user') } })
      }
      result={({ url, expiresAt }) => (
        <>
          <Text size="sm">
            <Anchor href={url} target="_blank" rel="noreferrer">
              Open this link
            </Anchor>
            , or send it to the account's owner. It expires <Time at={expiresAt} />.
          </Text>
          <CodeBlock text={url} />
        </>
      )}
    >
      <TextInput name="user" label="For the user" placeholder="The whole tenant" data-autofocus />
    </DialogButton>
  );
}

function Provider({
  provider: { name, skill, grant, scopes, hasClient, redirectUri },
}: {
  provider: OAuthProvider;
}): ReactNode {
  const hasAccounts = grant === 'authorization_code';
  return (
    <Section
      title={name}
      actions={
        hasClient ? (
          hasAccounts && <Connect name={name} />
        ) : (
          <SecretDialog name={name} label="Set its client" button={{ size: 'xs' }} />
        )
      }
    >
      <DescriptionList
        of={{
          Skill: <TextLink to={path`/skills/${skill}`}>{skill}</TextLink>,
          Client: hasClient ? 'Set' : 'Not set. Its value is ID:SECRET, from the provider.',
          Scopes: scopes.join(', '),
          'Redirect URI': hasAccounts && redirectUri,
        }}
      />
    </Section>
  );
}

function Accounts({ connections }: { connections: OAuthConnection[] }): ReactNode {
  if (connections.length === 0) return null;
  return (
    <Section title="Connected accounts" flush>
      <DataTable
        rows={connections}
        rowKey={({ name, user }) => `${name} ${user ?? ''}`}
        columns={[
          { title: 'Provider', cell: ({ name }) => name },
          { title: 'For', cell: ({ user }) => user ?? 'Everyone' },
          { title: 'Updated', wide: true, cell: ({ updatedAt }) => <Time at={updatedAt} /> },
          {
            cell: ({ name, user }) => (
              <RemoveButton
                verb="Disconnect"
                name={name}
                remove={() =>
                  api.delete('/v1/oauth/connections/{name}', {
                    params: { name },
                    query: { user: user ?? undefined },
                  })
                }
              >
                Its tokens will be forgotten.
              </RemoveButton>
            ),
          },
        ]}
      />
    </Section>
  );
}

const none = (
  <Paper>
    <Empty icon={Link2} title="No skill uses OAuth">
      Install one that does, and its provider appears here, ready to connect.
    </Empty>
  </Paper>
);

export default function ConnectionsPage(): ReactNode {
  return (
    <Page title="Connections" about="Accounts that skills act for, through OAuth.">
      <Loaded query={useAll('/v1/oauth/providers')}>
        {(providers) =>
          providers.length > 0
            ? providers.map((provider) => (
                <Provider key={provider.skill + provider.name} provider={provider} />
              ))
            : none
        }
      </Loaded>
      <Loaded query={useAll('/v1/oauth/connections')}>
        {(connections) => <Accounts connections={connections} />}
      </Loaded>
    </Page>
  );
}
