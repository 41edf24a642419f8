import { SimpleGrid } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import type { Schemas, Versioned } from '#shared/sdk';
import type { Tenant, TenantDetail, TenantLimits, TenantSettings as Settings } from '#shared/contracts';
import { api } from '../api/client';
import { useVersioned } from '../api/hooks';
import { DialogForm, IN_ROW, ModalButton } from '../ui/dialog-button';
import { parseJson, type Fields } from '../ui/form';
import { formatCount, formatJson } from '../ui/format';
import { NumberInput } from '../ui/inputs';
import { JsonField } from '../ui/json-field';
import { Loaded } from '../ui/loaded';
import { useConflict } from '../ui/use-conflict';

const MB = 1024 ** 2;

const LIMITS: { name: keyof TenantLimits; label: string; unit: number }[] = [
  { name: 'unfinishedCalls', label: 'Unfinished calls', unit: 1 },
  { name: 'warmSandboxes', label: 'Warm sandboxes', unit: 1 },
  { name: 'workspaceBytes', label: 'One workspace, MB', unit: MB },
  { name: 'diskBytes', label: 'All workspaces, MB', unit: MB },
  { name: 'instances', label: 'Instances', unit: 1 },
  { name: 'maxTimeoutMs', label: 'Longest timeout, seconds', unit: 1000 },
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
  {
    name: 'jwtBindings',
    label: 'JWTs that need not name the tenant',
    example: '[{"issuer": "https://id.example.com", "audience": "skillyard"}]',
    blank: '[]',
  },
] as const;

function pickSettings({ limits, privateHosts, tiers, toolTiers, jwtBindings }: Settings): Settings {
  return { limits, privateHosts, tiers, toolTiers, jwtBindings };
}

function readLimits(fields: Fields): TenantLimits {
  const limits = LIMITS.map(({ name, unit }) => {
    const typed = fields.number(name);
    // A fraction of a MB or of a second is valid, and a fraction of a call is for the server to refuse.
    return [name, typed !== undefined && unit !== 1 ? Math.round(typed * unit) : typed] as const;
  });
  return Object.fromEntries(limits);
}

/** Only the settings that differ from `start`, so that saving over another change replaces as little as it can. */
function toPatch(fields: Fields, start: Settings): Schemas['TenantPatch'] {
  const limits = readLimits(fields);
  const documents = DOCUMENTS.map(
    ({ name, blank }) => [name, parseJson(fields.text(name) ?? blank, name)] as const,
  );
  return {
    ...(LIMITS.some(({ name }) => limits[name] !== start.limits[name]) && { limits }),
    ...Object.fromEntries(documents.filter(([name, value]) => formatJson(value) !== formatJson(start[name]))),
  };
}

function SettingsForm({ read, close }: { read: Versioned<TenantDetail>; close: () => void }): ReactNode {
  const [base] = useState(read);
  const tenant = base.value;
  const { send, notice } = useConflict<Settings>(base, pickSettings);
  const save = (fields: Fields): Promise<Tenant> =>
    send((headers) =>
      api.patch('/v1/tenants/{id}', { params: { id: tenant.id }, body: toPatch(fields, tenant), headers }),
    );
  return (
    <DialogForm
      label="Save"
      submit={save}
      describe={({ slug }) => `Saved the settings of ${slug}.`}
      close={close}
    >
      <SimpleGrid cols={2} spacing="sm">
        {LIMITS.map(({ name, label, unit }) => (
          <NumberInput
            key={name}
            name={name}
            path={`limits.${name}`}
            label={label}
            placeholder={`Default: ${formatCount(tenant.defaultLimits[name] / unit)}`}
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
      {notice}
    </DialogForm>
  );
}

function LoadedForm({ id, close }: { id: string; close: () => void }): ReactNode {
  return (
    <Loaded query={useVersioned('/v1/tenants/{id}', { params: { id } })}>
      {(read) => <SettingsForm read={read} close={close} />}
    </Loaded>
  );
}

export function TenantSettings({ tenant: { id, slug } }: { tenant: Tenant }): ReactNode {
  return (
    <ModalButton label="Settings" title={`Settings of ${slug}`} button={IN_ROW}>
      {(close) => <LoadedForm id={id} close={close} />}
    </ModalButton>
  );
}
