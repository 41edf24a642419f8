import { SimpleGrid } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '#shared/sdk';
import type { Tenant, TenantLimits } from '#shared/contracts';
import { api } from '../api/client';
import { DialogButton, IN_ROW } from '../ui/dialog-button';
import { parseJson, type Fields } from '../ui/form';
import { formatJson } from '../ui/format';
import { TextInput } from '../ui/inputs';
import { JsonField } from '../ui/json-field';

const MIB = 1024 ** 2;

const LIMITS: { name: keyof TenantLimits; label: string; unit: number }[] = [
  { name: 'unfinishedCalls', label: 'Unfinished calls', unit: 1 },
  { name: 'warmSandboxes', label: 'Warm sandboxes', unit: 1 },
  { name: 'workspaceBytes', label: 'One workspace, MiB', unit: MIB },
  { name: 'diskBytes', label: 'All workspaces, MiB', unit: MIB },
];

const DOCUMENTS = [
  {
    name: 'privateHosts',
    label: 'Private hosts',
    example: '[{"host": "db.internal:8080", "tools": ["crm__*"]}]',
    blank: '[]',
  },
  { name: 'tiers', label: 'Tier defaults', example: '{"PRIVILEGED": {"perHour": 100}}', blank: '{}' },
  { name: 'toolTiers', label: 'Tiers of tools', example: '{"shell": "CONTROLLED"}', blank: '{}' },
] as const;

function toSettings(fields: Fields): Schemas['TenantPatch'] {
  const limits = LIMITS.filter(({ name }) => fields.text(name)).map(
    ({ name, unit }) => [name, Math.round(Number(fields.text(name)) * unit)] as const,
  );
  const documents = DOCUMENTS.map(
    ({ name, blank }) => [name, parseJson(fields.text(name) ?? blank, name)] as const,
  );
  return { limits: Object.fromEntries(limits), ...Object.fromEntries(documents) };
}

export function TenantSettings({ tenant }: { tenant: Tenant }): ReactNode {
  const save = (fields: Fields): Promise<unknown> => {
    const body = toSettings(fields);
    return api.patch('/v1/tenants/{id}', { params: { id: tenant.id }, body });
  };
  return (
    <DialogButton
      label="Settings"
      title={`Settings of ${tenant.slug}`}
      confirm="Save"
      button={IN_ROW}
      submit={save}
    >
      <SimpleGrid cols={2} spacing="sm">
        {LIMITS.map(({ name, label, unit }) => (
          <TextInput
            key={name}
            name={name}
            label={label}
            type="number"
            step="any"
            placeholder="Default"
            defaultValue={tenant.limits[name] && tenant.limits[name] / unit}
          />
        ))}
      </SimpleGrid>
      {DOCUMENTS.map(({ name, label, example }) => (
        <JsonField
          key={name}
          name={name}
          label={label}
          description={`For example ${example}`}
          minRows={1}
          defaultValue={formatJson(tenant[name])}
        />
      ))}
    </DialogButton>
  );
}
