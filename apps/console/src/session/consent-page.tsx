import { Anchor, Button, Group, Stack, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { unchecked, type Schemas } from '#shared/sdk';
import type { ConsentRequest, ConsentResult } from '#shared/contracts';
import { useApiMutation } from '../api/changes';
import { api } from '../api/client';
import { useGet, useTools } from '../api/hooks';
import { TIERS } from '../ui/badges';
import { DescriptionList } from '../ui/description-list';
import { Form } from '../ui/form';
import { plural } from '../ui/format';
import { Select, TagsInput } from '../ui/inputs';
import { Loaded } from '../ui/loaded';
import { Revealed } from '../ui/hidden-characters';
import { Warnings } from '../ui/warnings';
import { CardPage } from './standalone-page';
import { useIdentity } from './identity';
import { signOut } from './session';

async function decide(body: Schemas['Consent']): Promise<ConsentResult> {
  const result = await api.post('/v1/consent', { body });
  if (result.warnings.length === 0) location.assign(result.url);
  return result;
}

function GrantWarnings({ url, warnings }: ConsentResult): ReactNode {
  return (
    <Stack gap="sm">
      <Warnings warnings={warnings} />
      <Text size="sm">To choose other tools, close this page and connect again from the client.</Text>
      <Button size="md" component="a" href={url}>
        Continue anyway
      </Button>
    </Stack>
  );
}

function ConsentForm({ id: request, client }: { id: string; client: ConsentRequest }): ReactNode {
  const { maxTier } = useIdentity();
  const tiers = TIERS.slice(0, TIERS.indexOf(maxTier) + 1);
  const names = useTools().data?.map(({ name }) => name);
  const [tools, setTools] = useState<string[]>([]);
  const [typed, setTyped] = useState('');
  const decision = useApiMutation(decide);
  if (decision.data?.warnings.length) return <GrantWarnings {...decision.data} />;
  const bind = (allow: boolean): { loading: boolean; disabled: boolean } => ({
    loading: decision.isPending && decision.variables?.allow === allow,
    disabled: decision.isSuccess,
  });
  const buttons = (
    <Group grow mt="xs">
      <Button
        size="md"
        variant="default"
        {...bind(false)}
        onClick={() => decision.mutate({ request, allow: false })}
      >
        Refuse
      </Button>
      <Button size="md" type="submit" {...bind(true)}>
        Allow
      </Button>
    </Group>
  );
  return (
    <Form
      onSubmit={(fields) =>
        decision.mutate({
          request,
          allow: true,
          maxTier: unchecked(fields.text('maxTier')),
          tools: tools.length > 0 ? tools : undefined,
        })
      }
      error={decision.error}
      buttons={buttons}
    >
      <DescriptionList
        of={{
          'Calls itself': client.clientName ?? 'No name',
          'Described at': URL.canParse(client.clientId) && client.clientId,
          'Returns to': client.redirectUri,
        }}
      />
      <Text size="sm">
        It could call tools in your name for {plural(client.grantDays, 'day')}. Anyone can choose any name, so
        allow it only if you have just asked this client to connect.
      </Text>
      <TagsInput
        label="Tools"
        path="tools"
        description="Names, or globs such as github__*."
        placeholder={tools.length > 0 ? '' : 'All'}
        data={names}
        limit={6}
        // An open list would cover the buttons, and a click meant for one would add a tool.
        dropdownOpened={typed !== ''}
        onSearchChange={setTyped}
        value={tools}
        onChange={setTools}
      />
      <Select
        name="maxTier"
        label="Highest tier"
        data={tiers}
        defaultValue={tiers.includes('CONTROLLED') ? 'CONTROLLED' : maxTier}
        allowDeselect={false}
      />
    </Form>
  );
}

/** Where an MCP client's OAuth request leads. */
export function ConsentPage(): ReactNode {
  const request = useSearchParams()[0].get('request') ?? '';
  const { name, tenant } = useIdentity();
  // A request ends with its decision, so reading it again would show an error while the browser leaves.
  const client = useGet('/v1/consent', { query: { request }, enabled: ({ state }) => !state.data });
  const footer = (
    <>
      Signed in to {tenant.slug} as <Revealed>{name}</Revealed>.{' '}
      <Anchor component="button" inherit onClick={() => void signOut(location.href)}>
        Sign out
      </Anchor>
    </>
  );
  return (
    <CardPage title="Connect an MCP client" footer={footer}>
      <Loaded query={client}>{(asking) => <ConsentForm id={request} client={asking} />}</Loaded>
    </CardPage>
  );
}
