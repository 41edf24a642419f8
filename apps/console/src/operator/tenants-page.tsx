import { Group, Text } from '@mantine/core';
import { Building2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Tenant } from '#shared/contracts';
import { api } from '../api/client';
import { useAll } from '../api/hooks';
import { ListTable } from '../ui/data-table';
import { DANGER_IN_ROW, DialogButton, IN_ROW } from '../ui/dialog-button';
import { Empty } from '../ui/empty';
import type { Fields } from '../ui/form';
import { TextInput } from '../ui/inputs';
import { Named } from '../ui/name-cell';
import { Page } from '../ui/page';
import { ShownOnce } from '../ui/shown-once';
import { Time } from '../ui/time';
import { TenantSettings } from './tenant-settings';

function NewTenant(): ReactNode {
  return (
    <DialogButton
      label="Create a tenant"
      confirm="Create"
      submit={(fields) => api.post('/v1/tenants', { body: { slug: fields.text('slug') ?? '' } })}
      result={({ adminKey }) => <ShownOnce what="admin key" value={adminKey} />}
    >
      <TextInput
        name="slug"
        label="Slug"
        description="Lower-case letters, digits, - and _."
        required
        data-autofocus
      />
    </DialogButton>
  );
}

function Actions({ tenant }: { tenant: Tenant }): ReactNode {
  const { id, slug } = tenant;
  const remove = async (fields: Fields): Promise<void> => {
    if (fields.text('slug') !== slug) throw new Error(`That is not "${slug}".`);
    await api.delete('/v1/tenants/{id}', { params: { id } });
  };
  return (
    <Group gap={0} justify="flex-end">
      <TenantSettings tenant={tenant} />
      <DialogButton
        label="New admin key"
        confirm="Issue"
        button={IN_ROW}
        submit={() => api.post('/v1/tenants/{id}/keys', { params: { id } })}
        result={({ key }) => <ShownOnce what="admin key" value={key} />}
      >
        The key can do everything in {slug}, and its making is audited there.
      </DialogButton>
      <DialogButton label="Delete" title={`Delete ${slug}?`} button={DANGER_IN_ROW} submit={remove}>
        <Text size="sm">
          Its keys, skills, secrets, workspaces and calls go for good. Only its audit chain is kept.
        </Text>
        <TextInput name="slug" label="Type its slug to confirm" autoComplete="off" required data-autofocus />
      </DialogButton>
    </Group>
  );
}

export default function TenantsPage(): ReactNode {
  return (
    <Page
      title="Tenants"
      about="Each has its own keys, skills, secrets, workspaces and audit chain."
      actions={<NewTenant />}
    >
      <ListTable
        query={useAll('/v1/tenants')}
        rowKey={({ id }) => id}
        empty={<Empty icon={Building2} title="No tenants" />}
        columns={[
          { title: 'Tenant', cell: ({ slug, id }) => <Named name={slug} note={id} /> },
          {
            title: 'Private hosts',
            wide: true,
            cell: ({ privateHosts }) => privateHosts.map(({ host }) => host).join(', ') || 'None',
          },
          { title: 'Created', wide: true, cell: ({ createdAt }) => <Time at={createdAt} /> },
          { cell: (tenant) => <Actions tenant={tenant} /> },
        ]}
      />
    </Page>
  );
}
